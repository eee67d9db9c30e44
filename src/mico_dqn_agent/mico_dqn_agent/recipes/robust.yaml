# Other shapes, distractors, a wider area, a moved camera, harsh light, knocks and drops, all in one training.
suite: mixed
landmarks: true
look_steps: 3
knock_rate: 0.002
eye_channels: 20
head_width: 192
oracle_steps: 40000
decay_steps: 1300000
epsilon_start: 0.2
final_rate: 0.04
