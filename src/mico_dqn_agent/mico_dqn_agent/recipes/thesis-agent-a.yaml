# The thesis's agent A: the image alone, a cube and a start that never change, and its full shaped reward.
# The other thesis recipes extend this one. docs/thesis.md says which settings the thesis leaves unstated.
network: thesis
image_only: true
head_layers: 1
head_width: 256
suite: static
reward: shaped
plain_look: true
look_steps: 0
knock_rate: 0
episode_steps: 1000
worlds: 1
round_steps: 1
head_updates: 1
head_batch: 32
replay_size: 500000
warmup_steps: 10000
optimizer: adam
head_rate: 6e-6
final_rate: 1
epsilon_start: 1
epsilon_end: 0.1
decay_steps: 1000000
discount: 0.99
n_step: 1
double: false
dueling: false
averaging: 1  # no target network
td_weight: 1
td_huber: 1e6  # a squared error
teacher_weight: 0
oracle_steps: 0
