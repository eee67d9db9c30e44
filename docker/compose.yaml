# docker compose -f docker/compose.yaml run --rm SERVICE [COMMAND]
# The checkout is mounted at /data, so runs land in its runs/ folder.
x-mico: &mico
  image: mico-dqn
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  stop_signal: SIGINT
  stop_grace_period: 40s  # time to save a checkpoint
  shm_size: 512m  # Fast DDS passes images through shared memory
  network_mode: none
  volumes: ["..:/data"]

services:
  train:
    <<: *mico

  train-gpu:
    <<: *mico
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  rviz:
    <<: *mico
    command: [ros2, launch, mico_sim_bringup, train.launch.py, "rviz:=true"]
    environment: [DISPLAY, QT_X11_NO_MITSHM=1]
    volumes: ["..:/data", "/tmp/.X11-unix:/tmp/.X11-unix:ro"]

  # Attaches to a Kinova driver and a camera that you start on the host: RUN=runs/bench docker compose ... deploy
  deploy:
    <<: *mico
    command: [ros2, launch, mico_real_bringup, deploy.launch.py, "run:=${RUN:-runs/bench}"]
    stdin_open: true  # for the keys that arm and halt
    tty: true
    network_mode: host
    ipc: host
    environment: [DISPLAY, ROS_DOMAIN_ID, MICO_ALLOW_NETWORK, ROS_AUTOMATIC_DISCOVERY_RANGE, ROS_STATIC_PEERS]
    volumes: ["..:/data", "/tmp/.X11-unix:/tmp/.X11-unix:ro"]
