# For learning from the ROS graph alone, which gives thousands of steps where Robox gives hundreds of thousands.
epsilon_start: 0.1
epsilon_end: 0.02
decay_steps: 10000
eye_updates: 2
head_updates: 4
