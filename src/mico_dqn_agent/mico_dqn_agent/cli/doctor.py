"""Say what works on this machine, and what is missing."""

import argparse
import logging
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from mico_dqn_agent.system import extras

IN_CHECKOUT = "run ./mico from a checkout, which sets it up"
WITH_ROS = "see docs/ros.md for ROS 2 Lyrical"

# what it is for, Python that fails or prints details, remedy
CHECKS = (
    (
        "train, eval",
        "import numba, mujoco, tensorboardX, torch; from mico_dqn_agent import Policy; Policy.load()\n"
        "gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else 'no GPU'\n"
        "print(f'torch {torch.__version__}, MuJoCo {mujoco.__version__}, Numba {numba.__version__}, {gpu}')",
        "pip install the project again",
    ),
    ("export", "import onnx, onnxscript", extras.remedy("onnx")),
    ("learner sb3", "import sb3_contrib", extras.remedy("sb3")),
    ("calibrate", "import cv2", "pip install the project again"),
    ("run --backend robox", "import rclpy, cv2, mico_interfaces.action, mico_sim_bringup", IN_CHECKOUT),
    ("run --backend gazebo", "import rclpy, mico_sim_bringup, gz.sim, gz.msgs", IN_CHECKOUT),
    ("run --backend mock", "import kinova_msgs.msg, mico_real_bringup", "see docs/mock.md"),
    ("sweep, train --actors", "import ray; print(f'Ray {ray.__version__}')", extras.remedy("ray")),
    ("run an exported policy", "import onnxruntime", extras.remedy_on_older_python("pip install onnxruntime")),
    (
        "ros2 launch",
        "import launch_ros; from ament_index_python import get_package_prefix as find\n"
        "for name in 'mico_sim_bringup ros_gz_bridge gz_ros2_control joint_trajectory_controller'.split(): find(name)",
        WITH_ROS,
    ),
)

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits non-zero only if training cannot run."


def _check(code: str) -> subprocess.CompletedProcess[str]:
    """In a process of its own: a broken native library can crash on import."""
    return subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=False)


def execute(arguments: argparse.Namespace) -> int:
    cores = len(os.sched_getaffinity(0))
    free = shutil.disk_usage(".").free / 1e9
    print(f"Python {sys.version.split()[0]}, {cores} cores, {free:.0f} GB free here", flush=True)
    log.info("Trying each part ...")
    with ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(_check, (code for _, code, _ in CHECKS)))
    for (purpose, _, remedy), result in zip(CHECKS, results, strict=True):
        cause = (result.stderr.strip().splitlines() or ["crashed"])[-1]
        details = f"{cause}; {remedy}" if result.returncode else result.stdout.strip()
        print(f"{'missing' if result.returncode else 'ok':8}{purpose:23}{details}".rstrip())
    return 1 if results[0].returncode else 0
