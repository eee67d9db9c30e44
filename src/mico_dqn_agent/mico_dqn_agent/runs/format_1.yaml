# Every setting that a run of format 1 may hold, with the value that it was trained under if it holds none.
# These never change, whatever becomes of the learners' defaults.
{task: lift, actions: discrete, learner: dqn, algorithm: a2c, suite: varied, reward: potential, plain_look: false,
 episode_steps: 0, worlds: 64, round_steps: 8, look_steps: 6, knock_rate: 0.004, replay_size: 65536, epsilon_start: 0.3,
 epsilon_end: 0.03, oracle_steps: 20000, oracle_episodes: false, warmup_steps: 0, optimizer: muon, decay_steps: 300000,
 final_rate: 0.15, averaging: 0.1, network: eye, image_only: false, image_size: 64, value_scale: 1.0, landmarks: false,
 eye_channels: 16, eye_layers: 4, eye_batch: 128, eye_updates: 4, eye_rate: 0.005, head_width: 128, head_layers: 3,
 head_batch: 256, head_updates: 6, head_rate: 0.002, discount: 0.97, n_step: 5, double: true, dueling: true,
 imagination: 0, imagination_steps: 50000, td_weight: 20.0, td_huber: 0.2, shaping: 0.0, teacher_weight: 1.0,
 teacher_sharpness: 5.0, position_weight: 1.0}
