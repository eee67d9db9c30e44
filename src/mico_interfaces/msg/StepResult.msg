# How a motion ended.

uint8 DONE=0
uint8 REFUSED=1  # nothing moved
uint8 FAILED=2  # stopped short: stalled, cancelled or replaced

uint8 outcome
string reason  # empty when DONE
builtin_interfaces/Time stamp  # from when the arm was at rest
float64[] joints  # rad, measured
bool gripper_closed  # as commanded

# Of a JointStep:
builtin_interfaces/Time observed  # copied from the goal
int8 action -1  # the discrete action that the goal equals, or -1
