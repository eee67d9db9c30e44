extends: naf
learner: reinforce
head_rate: 5e-4
decay_steps: 3000000
