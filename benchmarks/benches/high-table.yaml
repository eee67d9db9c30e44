# The bench as it really is, for the mock. Calibration is told only the table's height.
camera: {position: [0.6, -0.72, 0.62], look_at: [-0.02, -0.25, 0.16], roll_deg: -4, fov_deg: 46, latency: 0.05}
table: {height: 0.02}
