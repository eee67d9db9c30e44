"""Say what works on this machine, and what is missing."""

import argparse
import os
import shutil
import subprocess
import sys

IN_CHECKOUT = "run ./mico from a checkout, which sets it up"
ON_JAZZY = "see docs/ros.md for ROS 2 Jazzy"

# what it is for, Python that fails or prints details, remedy
CHECKS = (
    (
        "train, eval",
        "import numba, mujoco, tensorboardX, torch; from mico_dqn_agent import Policy; Policy.load()\n"
        "gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else 'no GPU'\n"
        "print(f'torch {torch.__version__}, MuJoCo {mujoco.__version__}, Numba {numba.__version__}, {gpu}')",
        "pip install the project again",
    ),
    ("export", "import onnx", "pip install '.[onnx]' in a checkout"),
    ("learner sb3", "import sb3_contrib", "pip install '.[sb3]' in a checkout"),
    ("calibrate", "import cv2, mico_real_bringup", IN_CHECKOUT),
    ("run --backend robox", "import rclpy, cv_bridge, mico_interfaces.action, mico_sim_bringup", IN_CHECKOUT),
    ("run --backend gazebo", "import rclpy, mico_sim_bringup, gz.sim, gz.transport", IN_CHECKOUT),
    ("run --backend mock", "import kinova_msgs.msg, mico_real_bringup", "see docs/mock.md"),
    ("sweep, train --actors", "import ray; print(f'Ray {ray.__version__}')", "pip install '.[ray]' in a checkout"),
    (
        "ros2 launch",
        "import launch_ros; from ament_index_python import get_package_prefix as find\n"
        "for name in 'mico_sim_bringup ros_gz_bridge gz_ros2_control joint_trajectory_controller'.split(): find(name)",
        ON_JAZZY,
    ),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits non-zero only if training cannot run."


def execute(_: argparse.Namespace) -> int:
    cores, free = len(os.sched_getaffinity(0)), shutil.disk_usage(".").free / 1e9
    print(f"Python {sys.version.split()[0]}, {cores} cores, {free:.0f} GB free here")
    codes = []
    for purpose, code, remedy in CHECKS:  # each in its own process: a broken native library can crash on import
        result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=False)
        cause = (result.stderr.strip().splitlines() or ["crashed"])[-1]
        details = f"{cause}; {remedy}" if result.returncode else result.stdout.strip()
        print(f"{'missing' if result.returncode else 'ok':8}{purpose:23}{details}".rstrip())
        codes.append(result.returncode)
    return 1 if codes[0] else 0
