# The survey's methods start from this: reaching, from the state and the reward alone.
task: reach
network: state
teacher_weight: 0
oracle_steps: 0
double: false
dueling: false
discount: 0.9
n_step: 1
# A step earns about 0.01, and a success 1.
value_scale: 0.1
td_huber: 0.02
td_weight: 500
head_layers: 2
head_updates: 8
epsilon_start: 0.6
epsilon_end: 0.15
replay_size: 262144
decay_steps: 1000000
