extends: naf
learner: reinforce
round_steps: 51
head_rate: 5e-4
decay_steps: 3000000
