# Every node's parameters, with the values they take by default. To change some, pass a file of this shape
# as `params`. `ros2 param describe` explains each one. Times are in seconds.

/**:
  ros__parameters:
    cell: ""
    run: ""
    seed: 0
    train: false

/**/camera:
  ros__parameters:
    ideal_lens: false

/**/joint_step_server:
  ros__parameters:
    speed: 0.7
    max_step_deg: 5.0
    tolerance_deg: 0.15
    settle_time: 0.5

/**/episode_manager:
  ros__parameters:
    episodes: 20
    suite: varied
    score_file: ""
    training_steps: 400
    start_timeout: 180.0
    step_timeout: 30.0

/**/policy:
  ros__parameters:
    argmax: false

/**/learner:
  ros__parameters:
    recipe: ""
    seconds: 300.0
    resume: false
    graph_only: false
    share_period: 2.0

/**/recorder:
  ros__parameters:
    animation: ""
    max_frames: 400

/**/backend:
  ros__parameters:
    world: ""
    real_time: false
