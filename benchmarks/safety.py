"""The safety figures, on the mock driver: how soon halts stop it, how exact steps are, and what bad goals do."""

import argparse
import collections
import sys
import time
import uuid
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from sensor_msgs.msg import Image, JointState
from unique_identifier_msgs.msg import UUID

from mico_dqn_agent import Policy
from mico_env.calibration.lag import MARGIN
from mico_env.specs import CLOSE_GRIP, OPEN_GRIP
from mico_env.tasks import lift
from mico_interfaces.action import JointStep, MoveTo
from mico_interfaces.msg import StepResult
from mico_nodes.messages import joint_positions, observation_array, seconds
from mico_real_bringup.trials.scene import Scene
from mico_sim_bringup.gazebo.world import write_world

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import CELL, CORE, FAILURES, START, Rig, over  # noqa: E402

ODD_NUMBERS = (np.nan, np.inf, -np.inf, 1e300, -7.0, 360.0)


def halts(repeats: int = 3, failures: Iterable[str] = FAILURES) -> None:
    """From just before the failure until the motors' last movement."""
    rng = np.random.default_rng(0)
    with Rig(*CORE) as rig:
        for failure in failures:
            for motion, key in (("move", "moved_at"), ("close", "fingers_moved_at")):
                times = []
                for _ in range(repeats):
                    rig.ready()
                    rig.begin(motion)
                    rig.pause(rng.uniform(0.15, 0.4))
                    failed_at = time.time()
                    rig.cause(failure)
                    reason = rig.halted()
                    rig.pause(0.5)
                    times.append(rig.report()[key] - failed_at)
                    assert FAILURES[failure] in reason, reason
                    rig.recover(failure)
                print(f"{failure}, {motion}: median {np.median(times):.2f} s, worst {max(times):.2f} s", flush=True)


def steps() -> None:
    with Rig(*CORE) as rig:
        rig.ready()
        for joint in (0, 5):
            angles, early = [rig.report()["joints"][joint]], 0
            for _ in range(30):
                result = rig.step(2 * joint)
                rig.pause(0.1)
                report = rig.report()
                angles.append(report["joints"][joint])
                early += seconds(result.stamp) < report["moved_at"]
            turns = np.degrees(np.diff(angles))
            print(
                f"joint {joint + 1}: steps of {turns.min():.2f} to {turns.max():.2f}°, {turns.sum():.2f}° in all; "
                f"{early} ended before the arm rested; {report['max_rate']} commands/s, queue {report['max_queue']}"
            )


def frames() -> None:
    """With frames 200 ms late: the first observation from after a step, against a later one and against rgb8's."""
    variants = [{"encoding": name} for name in ("rgb8", "bgr8", "mono8", "yuv422", "yuv422_yuy2")]
    for is_reliable in (True, False):
        with Rig(reliable_camera=is_reliable, noise=0.0) as rig:
            for name, latency in (("bench", 0.2), ("cell", 0.2 + MARGIN)):
                (rig.folder / name).write_text(f"camera: {{latency: {latency}}}")
                rig.parameters[name] = str(rig.folder / name)
            rig.start(*CORE)
            rig.arm()
            rig.move(START, OPEN_GRIP)
            seen, stale, apart = rig.collect(Image, "camera/observation"), [], []
            rig.pause(0.5)
            for variant in (*variants, {"zero_stamps": True}, {"zero_stamps": False, "stamp_error": 2.0}):
                before = observation_array(seen[-1]).astype(int)
                rig.fault(**variant)
                rig.pause(0.6)
                apart.append(np.abs(observation_array(seen[-1]) - before).max())
                for action in (2, 3) * 3:
                    ended = seconds(rig.step(action).stamp)
                    rig.pause(0.7)
                    first = next(frame for frame in seen if seconds(frame.header.stamp) >= ended)
                    stale.append(first.data != seen[-1].data)
        print(f"reliable {is_reliable}: {sum(stale)} of {len(stale)} stale; variants within {max(apart)} grey levels")


def detector(trials: int = 50, seed: int = 3) -> None:
    """Grasps up to 2 cm off in Gazebo, ten of each kind, judged as a trial is: lift, wait, grip again."""
    rng, counts = np.random.default_rng(seed), collections.Counter[tuple[str, bool, bool]]()
    kinds = {"plain": {}, "missed": {}, "slip": {}, "curl": {"curl_turns": 500.0}, "blocked": {}}
    task = lift.Lift(CELL)
    check = Scene(Policy.load())
    with Rig() as rig:
        rig.parameters["simulator"] = "gazebo"
        rig.parameters["world"] = str(write_world(rig.folder, CELL, "plain", None))
        rig.start(*CORE)
        states, seen = rig.collect(JointState, "joint_states"), rig.collect(Image, "camera/observation")
        x, y, _ = CELL.area_center
        for trial in range(trials):
            kind, faults = list(kinds.items())[trial % len(kinds)]
            rig.ready(over(x, y, 0.08))
            is_absent = kind == "missed" or (kind == "blocked" and trial % 2)
            rig.place(*(x, y) + rng.uniform(-0.014, 0.014, 2) + (0.3 * is_absent, 0), rng.uniform(0, np.pi))
            rig.fault(**faults, finger_stops=[6790.0, rng.uniform(3500, 5000) if kind == "blocked" else 6790.0])
            grasp = np.array(rig.move(over(x, y, 0.005), CLOSE_GRIP).joints)
            rig.move(over(x, y, 0.005 + lift.HEIGHT + lift.SAG + 0.003))
            rig.fault(slip=kind == "slip")
            rig.pause(task.hold_seconds)
            rig.fault(slip=False)
            rig.move(over(x, y, 0.005 + lift.HEIGHT + lift.SAG + 0.003), CLOSE_GRIP, regrip=True)
            report = rig.report()
            truth = bool(task.measure(np.array([report["joints"]]), np.ones(1), np.array([[report["cube"][:3]]]))[1])
            positions = joint_positions(states[-1], CELL.arm)
            look = partial(check.sees_it_held, observation_array(seen[-1]), positions[:6])
            counts[kind, truth, task.verdict(grasp, positions, look)] += 1
            rig.place(x + 0.3, y)
    for (kind, truth, detected), count in sorted(counts.items()):
        print(f"{kind}: {count} lifted {truth}, detected {detected}")
    print(f"agrees on {sum(count for (_, truth, detected), count in counts.items() if truth == detected)} of {trials}")


def _random_goal(rng: np.random.Generator, drift: np.ndarray) -> tuple[type, object]:
    is_step, grip = rng.random() < 0.97, int(rng.choice([0, 1, 2, 3, 255], p=[0.9, 0.02, 0.02, 0.03, 0.03]))
    values = drift + rng.uniform(-0.05, 0.05, 6) if is_step else START + rng.normal(0, 0.35, 6)
    if rng.random() < 0.3:
        values[rng.integers(6)] = rng.choice(ODD_NUMBERS)
    if is_step:
        return JointStep, JointStep.Goal(increments=values, gripper=grip)
    return MoveTo, MoveTo.Goal(joints=values, gripper=grip, duration=float(rng.choice([0, 0, 0, np.nan, -1, 1e9])))


def goals(count: int = 100_000) -> None:
    """Back to back, so most valid ones find the arm moving. The steps drift towards the table."""
    rng, outcomes = np.random.default_rng(0), collections.Counter[str]()
    with Rig(*CORE) as rig:
        rig.ready()
        rig.place(0.0, 2.0)
        for client in (rig.stepper, rig.mover):
            client.destroy()  # they would unpack every status list
        rig.node.create_subscription(
            StepResult, "step_done", lambda result: outcomes.update([result.reason[:24] or "done"]), 1000
        )
        for index in range(count):
            if index % 2000 == 0:
                drift = rng.uniform(-0.02, 0.02, 6) + (0, 0.03, 0, 0, 0, 0)
            kind, goal = _random_goal(rng, drift)
            name = f"{'joint_step' if kind is JointStep else 'move_to'}/_action/send_goal"
            rig.ask(kind.Impl.SendGoalService, name, goal_id=UUID(uuid=list(uuid.uuid4().bytes)), goal=goal)
            if not rig.statuses[-1].armed:
                outcomes[f"halt: {rig.statuses[-1].reason}"] += 1
                rig.arm()
        print(f"{count} goals; steps: {dict(outcomes)}; violations: {rig.report()['violations']}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (halts, steps, frames, detector, goals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
