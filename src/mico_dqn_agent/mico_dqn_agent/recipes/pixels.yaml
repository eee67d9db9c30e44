# The image is the policy's only input.
# Reading the arm's pose from it is the hard part, so the eye gets most of the time.
image_only: true
landmarks: true
look_steps: 2
knock_rate: 0.002
eye_batch: 256
eye_rate: 0.004
oracle_steps: 60000
epsilon_start: 0.2
decay_steps: 620000
final_rate: 0.04
