# A state of an episode, with the action and the reward that led to it. It holds nothing that a real cell lacks,
# except the reward.

uint32 episode
uint32 step  # 0 after a reset
bool scored  # false while training, when the policy explores
sensor_msgs/Image image  # the observation; its stamp is the time step's
float64[] joints  # rad
bool gripper_closed
float64[] goal  # x, y, z in the frame `world`, for a task that tells the policy where to go; else empty
int8 action -1  # or -1 for a continuous one
float32 reward
bool terminated  # the task is done
bool truncated  # out of steps
