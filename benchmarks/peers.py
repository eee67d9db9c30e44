"""Times our learner and Robox beside their peers, and prints a CSV. It takes about three minutes.

python3.14 -m pip install --no-deps --target build/peers -r benchmarks/requirements.txt
./scripts/in-environment python benchmarks/peers.py --peers build/peers

peer_learners.py and peer_renderers.py say what is held equal. Ours and the peer take turns; each rate is a median.
"""

import argparse
import csv
import multiprocessing
import os
import statistics
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

Row = tuple[str, str, int, float, float]  # measure, peer, cores, our rate, the peer's
TURNS = 3
ROUNDS = 12  # of 512 steps
PEER_FRAMES = 200
MIN_OVERLAP = 0.75  # of the arm's outline with Robox's, for a peer's scene to count as the same


def learners(cores: int) -> Iterator[Row]:
    from peer_learners import RECIPES, our_rate, peer_rate

    for name, recipe in RECIPES.items():
        turns = [
            [our_rate(recipe, ROUNDS), *(peer_rate(recipe, ROUNDS, threads + 1) for threads in range(cores))]
            for _ in range(TURNS)
        ]
        ours, *peer = map(statistics.median, zip(*turns, strict=True))
        yield f"training steps/s at {name}", "Stable-Baselines3", cores, ours, max(peer)  # its best number of threads


def renderers(cores: int) -> Iterator[Row]:
    from peer_renderers import CELL, SIZE, MujocoRenderer, PybulletRenderer  # first: it chooses MuJoCo's GL

    # isort: split
    import numpy as np
    from speed import median_ms, play, robox_rate

    from mico_dqn_agent import Policy
    from mico_env.environment import Environment
    from mico_env.robox.render import Renderer, paint_silhouettes
    from mico_env.vision.pinhole import observation_pinhole

    env, pinhole = Environment(64), observation_pinhole(CELL.camera)
    played = [(chosen, env.robox.worlds.copy(), env.robox.looks.copy()) for chosen in play(Policy.load(), env, 400)]
    actions, worlds, looks = zip(*played, strict=True)
    sample = np.random.default_rng(0).choice(np.concatenate(worlds), PEER_FRAMES)
    shapes = np.array([CELL.arm.shape_poses([*world["joints"], *world["fingers"]]) for world in sample])
    outlines, order = (
        np.zeros((PEER_FRAMES, SIZE, SIZE), np.float32),
        np.tile(np.arange(shapes.shape[1]), (PEER_FRAMES, 1)),
    )
    paint_silhouettes(CELL.arm.record, outlines, pinhole, shapes, np.ones(order.shape), order, 0.5)

    renderer = Renderer(CELL, pinhole, env.num_envs, SIZE, SIZE)
    for name, make in (("MuJoCo", MujocoRenderer), ("PyBullet", PybulletRenderer)):
        with closing(make()) as peer:
            arm = np.array([peer.render(world) for world in sample]) < 45
            overlap = (arm & (outlines > 0.5)).sum() / (arm | (outlines > 0.5)).sum()
            print(f"{name}'s arm overlaps Robox's by {overlap:.0%}", file=sys.stderr)
            assert overlap > MIN_OVERLAP
            theirs = 1000 * PEER_FRAMES / median_ms(lambda: deque(map(peer.render, sample), 0), TURNS)
        ours = (
            1000
            * len(worlds)
            * env.num_envs
            / median_ms(lambda: deque(map(renderer.render, worlds, looks, strict=True), 0), TURNS)
        )
        yield "images/s", name, cores, ours, theirs
        yield "our whole steps/s against the peer's images/s", name, cores, robox_rate(actions, cores), theirs


def measure(comparison: Callable[[int], Iterator[Row]], cores: int) -> list[Row]:
    """Runs in a new process, so that every thread that a library starts stays on these cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # PyBullet prints
    return list(comparison(cores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", metavar="DIR", help="where the peers are installed, if not in the environment")
    if folder := parser.parse_args().peers:
        sys.path.append(folder)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow("measure peer cores ours theirs ratio".split())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        # PyBullet comes last: beside Numba, it can abort while its process exits.
        for job in ((learners, 2), (learners, 1), (renderers, 1)):
            for *names, ours, theirs in pool.submit(measure, *job).result():
                table.writerow([*names, round(ours), round(theirs), round(ours / theirs, 2)])
                sys.stdout.flush()


if __name__ == "__main__":
    main()
