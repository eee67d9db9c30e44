"""Applies a suite's variations to a Robox world at an episode's start."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from mico_description.vectors import Array
from mico_env import shapes
from mico_env.cell import Cell
from mico_env.motion.grip import hand_at
from mico_env.motion.paths import reach
from mico_env.robox.render import seen_through
from mico_env.settings import InputError
from mico_env.suites import SCALES, Levels
from mico_env.task import TRIES
from mico_env.vision.pinhole import in_view, observation_pinhole

DISTRACTOR_SIDES = (0.03, 0.08)  # m
DISTRACTOR_DISTANCES = (0.12, 0.25)  # m from the object's centre to theirs
UNLIKE = 0.3  # the least by which a distractor's shade differs from the object's
BASE_RADIUS = 0.045  # m
TURN_PER_METRE = math.radians(50)
ABOVE = 0.04  # m from the object's centre up to the grasp point
UPRIGHT_DEG = (180, 180, 336, 120, 324)  # joints 2 to 6: the arm points up, and the hand is bent to fit the workspace


def _reshape(world: Any, levels: Levels) -> None:
    half = world["object_half"]
    if "height" in levels or "depth" in levels:
        world["object_shape"] = shapes.BOX
        half *= (1, levels.get("depth", 1), levels.get("height", 1))
    elif "sphere" in levels:
        world["object_shape"] = shapes.SPHERE
        half[:] = half.mean()
    elif "cylinder" in levels:
        world["object_shape"] = shapes.CYLINDER
        half[:2] = half[:2].mean()


def _direction(rng: np.random.Generator) -> Array:
    vector = rng.normal(size=3)
    return np.asarray(vector / np.linalg.norm(vector))


def _is_in_view(cell: Cell, looks: Array, points: Array) -> bool:
    pinhole = seen_through(observation_pinhole(cell.camera), looks[0])
    return bool(in_view(pinhole, cell.camera.image.size, points).all())


def _move_camera(cell: Cell, world: Any, looks: Array, distance: float, rng: np.random.Generator) -> None:
    needed = np.vstack((cell.area_corners, world["object_pose"][:3]))
    for _ in range(TRIES):
        looks["camera_shift"] = distance * _direction(rng)
        looks["camera_turn"] = distance * TURN_PER_METRE * _direction(rng)
        if _is_in_view(cell, looks, needed):
            return
    looks["camera_shift"] = looks["camera_turn"] = 0  # the object lies at the very edge of the view


def _scatter(cell: Cell, world: Any, looks: Array, count: int, rng: np.random.Generator) -> None:
    """In view, and clear of each other and of the arm's base."""
    taken = [(np.zeros(2), BASE_RADIUS)]
    unlike = np.array([shade for shade in np.linspace(0, 1, 101) if abs(shade - cell.object.shade) >= UNLIKE])
    for _ in range(TRIES * count):
        shape = rng.integers(shapes.HULL)
        half = rng.uniform(*DISTRACTOR_SIDES, 3) / 2
        half[: (1, 2, 3)[shape]] = half[0]  # what is round has one diameter
        bearing, half_yaw = rng.uniform(0, math.tau, 2)
        away = rng.uniform(*DISTRACTOR_DISTANCES) * np.array([math.cos(bearing), math.sin(bearing)])
        place = world["object_pose"][:2] + away
        radius = math.hypot(*half[:2]) if shape == shapes.BOX else half[0]
        pose = np.array([*place, cell.table.height + half[2], math.cos(half_yaw), 0, 0, math.sin(half_yaw)])
        is_clear = all(math.dist(place, other) > radius + its for other, its in taken)
        if is_clear and _is_in_view(cell, looks, pose[None, :3]):
            index = len(taken) - 1
            for name, value in (("poses", pose), ("halves", half), ("shapes", shape), ("shades", rng.choice(unlike))):
                world[f"prop_{name}"][index] = value
            taken.append((place, radius))
            world["props"] = index + 1
            if index + 1 == count:
                return


@lru_cache(maxsize=4)
def _above(cell: Cell) -> Array:
    joints = reach(cell.arm, cell.start_joints, hand_at(cell, np.add(cell.area_center, (0, 0, ABOVE))))
    if joints is None:
        raise InputError("suite above: the hand cannot point straight down over the middle of object.area")
    return joints


def vary(cell: Cell, world: Any, looks: Array, levels: Levels, rng: np.random.Generator) -> None:
    """`world` is one of Robox's records, and `looks` holds its one look."""
    _reshape(world, levels)
    position = world["object_pose"][:3]
    middle = np.array(cell.area_center)
    position[:] = middle + math.sqrt(levels.get("area", 1)) * (position - middle)
    position[2] = cell.table.height + world["object_half"][2]
    if "camera" in levels:
        _move_camera(cell, world, looks, levels["camera"], rng)
    if "lighting" in levels:
        looks["brightening"] = levels["lighting"]
        looks["haze"] = abs(levels["lighting"]) / SCALES["lighting"].levels[-1]
    _scatter(cell, world, looks, round(levels.get("distractors", 0)), rng)
    if "above" in levels:
        world["joints"] = _above(cell)
    if "upright" in levels:
        world["joints"][1:] = np.radians(UPRIGHT_DEG)
