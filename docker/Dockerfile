# mico-dqn on ROS 2 Lyrical, Gazebo Jetty and Python 3.14. Build from the checkout's root, or through compose.yaml.
FROM ros:lyrical
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /mico

COPY launch launch
COPY src src
# Ubuntu and ROS drop superseded package versions, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv python3-hypothesis python3-pytest \
    && rosdep update --rosdistro lyrical \
    && rosdep install --from-paths src launch --ignore-src --rosdistro lyrical --default-yes \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt .
RUN python3 -m venv --system-site-packages /venv && /venv/bin/pip install --no-cache-dir -r requirements.txt
ENV PATH=/venv/bin:$PATH NUMBA_CACHE_DIR=/var/cache/numba

# The image has no driver, so it takes the stand-ins for its interfaces.
# The launch tests also leave Robox compiled in the image, for whichever user runs it. They need no network.
COPY pyproject.toml .
COPY tests tests
# hadolint ignore=SC1091,SC3046
RUN --network=none source /opt/ros/lyrical/setup.bash \
    && python -m colcon build --base-paths src launch src/mico_real_bringup/mock_interfaces/kinova_msgs \
    && source install/setup.bash \
    && python -P -c "import ros2launch" \
    && PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -P -m pytest tests/test_launch.py \
    && chmod -R a+rwX "$NUMBA_CACHE_DIR"

COPY docker/as-owner /usr/local/bin/
WORKDIR /data
ENTRYPOINT ["as-owner", "/bin/bash", "-c", "source /mico/install/setup.bash && exec \"$@\"", "-"]
CMD ["ros2", "launch", "mico_sim_bringup", "train.launch.py"]
