extends: place
task: stack
