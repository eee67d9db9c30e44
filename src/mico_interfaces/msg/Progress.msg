# The learner has written new weights to its run folder.

uint64 steps
float32 epsilon  # the share of random actions that the policy should take
float32 success_rate  # of recent training episodes
bool finished
