# From the image and the reward. The eye's labels are the target's place and the arm's pose.
task: planar-reach
image_only: true
teacher_weight: 0
oracle_steps: 0
discount: 0.8
n_step: 1
td_huber: 0.005
td_weight: 2000
averaging: 0.3
eye_updates: 2
look_steps: 4
epsilon_start: 0.6
epsilon_end: 0.15
decay_steps: 250000
