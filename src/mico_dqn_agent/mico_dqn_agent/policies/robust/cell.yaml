camera:
  position: [0.45, -0.85, 0.5]
  look_at: [0.0, -0.27, 0.17]
  roll_deg: 0.0
  fov_deg: 42.0
  k1: 0.0
  crop:
    center: [0.0, 0.0]
    size: 1.0
  latency: 0.08
table: {height: 0.0}
object:
  shape: box
  size: [0.045, 0.045, 0.045]
  mass: 0.05
  shade: 0.95
  area:
    x: [-0.1, 0.1]
    y: [-0.4, -0.3]
  hull: []
start:
  joints_deg: [258.0, 213.0, 102.0, 336.0, 82.0, 324.0]
  spread_deg: 20.0
  min_height: 0.11
gripper: {empty: 1.39, holding: 1.0}
workspace:
  x: [-0.55, 0.55]
  y: [-0.7, 0.3]
  z: [-0.3, 0.85]
keep_out: []
bench_photo: ''
