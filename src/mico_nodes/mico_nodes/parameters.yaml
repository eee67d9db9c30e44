# Every node's parameters, with the values they take by default. To change some, pass a file of this shape
# as `params`: what would have no effect is refused. `ros2 param describe` explains each one. Times are in seconds.

/**:
  ros__parameters:
    cell: ""
    run: ""
    task: lift
    seed: 0
    train: false
    physical: false
    port: rrl
    dry_run: false

/**/camera:
  ros__parameters:
    ideal_lens: false

/**/joint_step_server:
  ros__parameters:
    speed: 0.7
    max_step_deg: 5.0
    tolerance_deg: 0.15
    settle_time: 0.5
    move_speed: 0.09
    preview_time: 1.0

/**/episode_manager:
  ros__parameters:
    episodes: 20
    suite: varied
    score_file: ""
    episode_steps: 400  # the commands take this and the next from the run's recipe
    training_steps: 400
    start_timeout: 900.0
    step_timeout: 30.0
    results: ""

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
    simulator: robox
    world: ""
    real_time: false

/**/bridge:
  ros__parameters:
    driver: m1n6s200_driver  # relative, so that only a launch file's choice reaches a real arm
    watched: [joint_step_server]
    max_speed_deg: 24.0
    acceleration_deg: 200.0
    lag: 0.07
    torque_jump: 0.15

/**/calibration_recorder:
  ros__parameters:
    recording: ""
    out: ""
    poses: 20

/**/mock_driver:  # its faults are in mico_real_bringup/mock/faults.py
  ros__parameters:
    bench: ""
    simulator: robox
    world: ""
    report_file: ""
