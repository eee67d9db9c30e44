# The bench as it really is, for the mock. Calibration is told only the table's height.
camera: {position: [0.28, -0.95, 0.42], look_at: [0.02, -0.3, 0.12], roll_deg: 3, fov_deg: 52, k1: -0.15, latency: 0.12}
table: {height: -0.05}
