# From a physical back end, with each joint state and at each change.

bool armed  # false at first and after a halt: trajectories are then dropped
string reason  # why it is not armed
bool moving  # a trajectory is under way, or no joint state has confirmed its end yet
builtin_interfaces/Time stamp  # of the latest joint state
float64 rested_for  # s before that stamp from which the arm has been at rest, at least
