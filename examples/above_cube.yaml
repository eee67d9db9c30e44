# The easiest task: the hand starts just above a cube that is always in the same place.
# Small enough to learn from the graph alone: mico run --backend robox --train --graph-only --cell examples/above_cube.yaml
object:
  area: {x: [0.01, 0.01], y: [-0.32, -0.32]}
start:
  joints_deg: [258, 229, 102, 336, 78, 324]
  spread_deg: 1
  min_height: 0.08
