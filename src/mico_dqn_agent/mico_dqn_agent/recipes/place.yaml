# NAF from the camera and the joints. As in the default recipe, an oracle teaches and true positions are labels.
task: place
learner: naf
actions: continuous
value_scale: 0.2
discount: 0.95
look_steps: 3
epsilon_start: 0.3
epsilon_end: 0.1
oracle_steps: 40000
decay_steps: 400000
final_rate: 0.05
