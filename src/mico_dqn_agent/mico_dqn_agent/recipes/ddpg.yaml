extends: naf
learner: sb3
algorithm: ddpg
head_rate: 1e-3
epsilon_start: 0.3  # the library keeps this noise throughout
warmup_steps: 2000
