# 100 for a lift and -1 for any other step, from an upright arm.
extends: thesis-agent-a
suite: upright
reward: sparse
