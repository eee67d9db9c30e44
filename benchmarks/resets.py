"""Resets a running graph over and over, at random moments, and reports first frames, memory and step time.

Start a graph in the root namespace with enough episodes, then run this beside it:

    ros2 launch mico_sim_bringup play.launch.py episodes:=1000 &
    python benchmarks/resets.py --pid $!
"""

import argparse
import random
import statistics
import time

import numpy as np
import psutil
import rclpy
from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from mico_env.cell import Cell
from mico_env.vision.pinhole import observation_pinhole, project
from mico_interfaces.msg import TimeStep
from mico_nodes.messages import observation_array, pose_array, seconds
from mico_nodes.node import BACKLOG, Node, run_node

WHILE_HOLDING = 10  # one reset in this many waits until the cube is off the table


class Resetter(Node):
    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__("resetter")
        self._arguments, self._cell = arguments, Cell()
        self._step, self._arrived, self._first = TimeStep(), 0.0, TimeStep()
        self._cube, self._parked_at = np.zeros(3), 0.0
        self._step_times: list[float] = []
        self._reset = self.create_client(Trigger, "reset")
        self.create_subscription(TimeStep, "time_step", self._on_step, BACKLOG)
        self.create_subscription(PoseStamped, "object/pose", self._on_pose, 200)

    def _on_step(self, step: TimeStep) -> None:
        if step.step:
            self._step_times.append(time.monotonic() - self._arrived)
        else:
            self._first = step
        self._step, self._arrived = step, time.monotonic()

    def _on_pose(self, message: PoseStamped) -> None:
        self._cube = pose_array(message.pose)[:3]
        if self._cube[1] > 1:
            self._parked_at = seconds(message.header.stamp)

    def _first_frame_is_new(self) -> bool:
        """It was exposed after the cube came back from being parked, and shows it at its new place."""
        x, y, _ = project(observation_pinhole(self._cell.camera), tuple(self._cube))
        image = observation_array(self._first.image).astype(int)
        shows_cube = image[int(y) - 1 : int(y) + 2, int(x) - 1 : int(x) + 2].max() > np.median(image[-8:]) + 30
        return (
            seconds(self._first.image.header.stamp) > self._parked_at and shows_cube and not self._first.gripper_closed
        )

    def _memory_mb(self) -> float:
        return (
            sum(child.memory_info().rss for child in psutil.Process(self._arguments.pid).children(recursive=True)) / 1e6
        )

    def work(self) -> None:
        self.wait_until(lambda: self._step.step and self._reset.service_is_ready(), 180, "the graph")
        rng, fresh, holding = random.Random(0), 0, 0
        for count in range(1, self._arguments.resets + 1):
            if count % WHILE_HOLDING == 0:
                self.wait_until(lambda: self._cube[2] > self._cell.rest_height + 0.02, 300, "a lift")
                holding += 1
            until = time.monotonic() + rng.uniform(0, 0.3)  # steps follow each other, so this is mostly in mid-motion
            self.wait_until(lambda end=until: time.monotonic() > end, 10, "a moment")
            episode = self._step.episode
            self._reset.call_async(Trigger.Request())
            self.wait_until(lambda old=episode: self._step.episode > old and self._step.step, 120, "a new episode")
            fresh += self._first_frame_is_new()
            if count % max(self._arguments.resets // 4, 1) == 0:
                step_ms, self._step_times = 1000 * statistics.median(self._step_times), []
                cost = f"{self._memory_mb():.0f} MB, {step_ms:.0f} ms a step"
                print(f"{count} resets, {holding} holding, {fresh} fresh: {cost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resets", type=int, default=200)
    parser.add_argument(
        "--pid", type=int, required=True, help="of `ros2 launch` or `mico run`, for its children's memory"
    )
    arguments, _ = parser.parse_known_args(rclpy.utilities.remove_ros_args()[1:])
    run_node(lambda: Resetter(arguments))


if __name__ == "__main__":
    main()
