extends: naf
task: door
