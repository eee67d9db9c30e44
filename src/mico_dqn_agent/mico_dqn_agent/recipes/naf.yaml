extends: dqn
learner: naf
actions: continuous
epsilon_end: 0.3
