{worlds: 64, round_steps: 8, look_steps: 6, knock_rate: 0.004, replay_size: 65536,
  epsilon_start: 0.3, epsilon_end: 0.03, oracle_steps: 20000, decay_steps: 300000,
  final_rate: 0.15, averaging: 0.1, eye_channels: 16, eye_layers: 4, eye_batch: 128,
  eye_updates: 4, eye_rate: 0.005, head_width: 128, head_batch: 256, head_updates: 6,
  head_rate: 0.002, discount: 0.97, n_step: 5, double: true, dueling: true, td_weight: 20.0,
  teacher_weight: 1.0, teacher_sharpness: 5.0, position_weight: 1.0}
