extends: naf
learner: sb3
algorithm: a2c
head_rate: 7e-4
decay_steps: 3000000
