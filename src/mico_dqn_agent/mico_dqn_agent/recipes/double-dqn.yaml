extends: dqn
double: true
