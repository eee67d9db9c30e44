# From the camera, the joints and whether each of its own attempts succeeded.
task: clutter
learner: grasp-predictor
actions: continuous
network: compact
teacher_weight: 0
oracle_steps: 0
head_layers: 2
head_updates: 2
look_steps: 3
head_rate: 1e-3
replay_size: 131072
epsilon_start: 0.4
epsilon_end: 0.1
decay_steps: 500000
