extends: double-dqn
dueling: true
