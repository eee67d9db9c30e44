extends: actor-critic
algorithm: trpo
round_steps: 64
head_batch: 512
head_updates: 4
