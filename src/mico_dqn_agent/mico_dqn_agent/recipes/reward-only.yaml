# Q-learning with no oracle and no demonstrations. The eye and the position prediction keep their labels.
teacher_weight: 0
oracle_steps: 0
shaping: 1
# With a reward at every step, a short horizon is enough, and it keeps the values near the size of one step's reward.
discount: 0.8
n_step: 1
# One step earns about 0.005. A success or a knocked cube must not drown that.
td_huber: 0.005
td_weight: 2000
epsilon_start: 0.5
epsilon_end: 0.15
knock_rate: 0.002
head_batch: 512
head_updates: 8
averaging: 0.3
