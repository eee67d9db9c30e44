# What the policy made of a TimeStep.

std_msgs/Header header  # the time step's stamp, in the frame `world`
float32[] q_values
int8 action
geometry_msgs/Point object_position  # where the network believes the cube is
