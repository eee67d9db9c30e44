"""Calibrates cameras whose true pose is known, from Gazebo frames of Kinova's meshes. Prints a Markdown table."""

import argparse
import dataclasses
import itertools
import math
import multiprocessing
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image

from mico_description.vectors import Array
from mico_env.calibration.calibrate import calibrate
from mico_env.calibration.fit import fit_camera
from mico_env.calibration.recording import read_recording
from mico_env.calibration.tripod import check_stillness
from mico_env.cell import Camera, Cell, Start
from mico_env.settings import InputError
from mico_env.task import Task
from mico_env.vision.lens import bend, distort, unbend
from mico_env.vision.pinhole import frame_pinhole, observation_pinhole, project

FRAMES = 20
MAX_SHIFT = 0.3  # m from the default camera
EXPOSURE_SWING = 0.3
SENSOR_NOISE = 2  # grey levels
FIRST_BUMPED = (2, 10, 18, 19)  # frames
MAX_TICKS = 250  # for the arm to reach a pose


class Case(NamedTuple):
    fov_deg: float
    size: tuple[int, int]
    k1: float
    scenery: str
    spread_deg: float  # of each joint around the start pose
    swinging: bool = False
    cluttered: bool = False


VGA = (640, 480)
WIDE = (640, 360)
CASES = (
    Case(35, VGA, 0, "plain", 20),
    Case(38, WIDE, -0.25, "workshop", 40),
    Case(42, VGA, 0, "workshop", 20, swinging=True),
    Case(45, WIDE, 0, "plain", 40, cluttered=True),
    Case(48, VGA, -0.25, "plain", 40, swinging=True),
    Case(52, WIDE, 0, "workshop", 20, cluttered=True),
    Case(56, VGA, -0.25, "workshop", 20, swinging=True, cluttered=True),
    Case(60, WIDE, 0, "plain", 20, swinging=True),
    Case(65, VGA, -0.25, "plain", 40, cluttered=True),
    Case(70, WIDE, 0, "workshop", 40, swinging=True, cluttered=True),
)


def area_points(cell: Cell) -> list[tuple[float, float, float]]:
    area = cell.object.area
    return [(x, y, cell.rest_height) for x in np.linspace(*area.x, 5) for y in np.linspace(*area.y, 5)]


def draw_camera(case: Case, rng: np.random.Generator) -> Camera:
    """Half to all of MAX_SHIFT from the default, roughly aimed, with the cube's area in its frame."""
    default = Cell()
    while True:
        direction = rng.standard_normal(3)
        shift = direction / np.linalg.norm(direction) * MAX_SHIFT * rng.uniform(0.5, 1)
        camera = Camera(
            position=tuple(default.camera.position + shift),
            look_at=tuple(default.camera.look_at + rng.uniform(-0.05, 0.05, 3)),
            roll_deg=rng.uniform(-5, 5),
            fov_deg=case.fov_deg,
            k1=case.k1,
        )
        pinhole = frame_pinhole(camera, *case.size)
        pixels = np.array([project(pinhole, point) for point in area_points(default)])
        room = np.minimum(pixels[:, :2], case.size - pixels[:, :2]).min(axis=1)
        if (room > pinhole.focal * max(default.object.size) / pixels[:, 2]).all():
            return camera


def clutter(rng: np.random.Generator) -> ElementTree.Element:
    """Boxes of any colour, black included, on and behind the far side of the table."""
    visuals = ""
    for number in range(60):
        bearing = rng.uniform(0.6, 3.9)
        distance = rng.uniform(0.45, 1.3)
        size = rng.uniform(0.03, 0.25, 3) * (1, 1, 2.5)
        colour = " ".join(map(str, (rng.random() * rng.uniform(0.5, 1, 3)) ** 2.2))
        x = distance * math.cos(bearing)
        y = distance * math.sin(bearing)
        yaw = rng.random() * 3
        visuals += f"""<visual name="box{number}"><pose>{x} {y} {size[2] / 2} 0 0 {yaw}</pose>
          <geometry><box><size>{" ".join(map(str, size))}</size></box></geometry>
          <material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material></visual>"""
    return ElementTree.fromstring(f'<model name="clutter"><static>true</static><link name="l">{visuals}</link></model>')


def write_world(folder: Path, case: Case, camera: Camera, margin: int, meshes: Path, rng: np.random.Generator) -> Path:
    """The project's world, with the camera exactly where the cell says and at the case's resolution."""
    from mico_sim_bringup.gazebo import world

    world.SCENERIES["exact"] = dataclasses.replace(
        world.SCENERIES[case.scenery], camera_shift=(0, 0, 0), camera_turn_deg=(0, 0, 0)
    )
    path = world.write_world(folder, Cell(camera=camera), "exact", meshes)
    tree = ElementTree.parse(path)
    width, height = (side + 2 * margin for side in case.size)
    fov = 2 * math.atan(width / 2 / frame_pinhole(camera, *case.size).focal)
    for tag, value in {"image/width": width, "image/height": height, "horizontal_fov": fov}.items():
        tree.findall(f".//sensor/camera/{tag}")[0].text = str(value)
    if case.cluttered:
        tree.findall("world")[0].append(clutter(rng))
    tree.write(path)
    return path


def record(folder: Path, case: Case, meshes: Path, rng: np.random.Generator) -> None:
    """Write the frames, poses.csv and, last, truth.yaml. Gazebo starts once per process, so this ends its own."""
    from mico_sim_bringup.simulators.gazebo import Simulator

    camera = draw_camera(case, rng)
    margin = 100 if case.k1 else 0
    cell = Cell(start=Start(spread_deg=case.spread_deg))
    rows = ["image,q1,q2,q3,q4,q5,q6,finger"]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        simulator = Simulator(Task(cell), str(write_world(Path(scratch), case, camera, margin, meshes, rng)))
        for number in range(FRAMES):
            joints = Task(cell).draw(rng).joints
            targets = np.append(joints, [rng.uniform(0.3, 1.2)] * 2)
            for _ in range(MAX_TICKS):
                simulator.tick(targets)
                if np.abs(simulator.positions() - targets).max() < 1e-3:
                    break
            simulator.tick(targets)
            gain = 1 + case.swinging * rng.uniform(-EXPOSURE_SWING, EXPOSURE_SWING)
            frame = gain * distort(simulator.frame(), camera, margin)
            frame += rng.normal(0, SENSOR_NOISE, frame.shape)
            Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(folder / f"{number:02}.jpg", quality=90)
            rows.append(",".join([f"{number:02}.jpg", *(f"{angle:.5f}" for angle in simulator.positions()[:7])]))
    (folder / "poses.csv").write_text("\n".join(rows) + "\n")
    (folder / "truth.yaml").write_text(camera.to_yaml())
    os._exit(0)


def reprojection_error(truth: Camera, fitted: Cell) -> float:
    """The furthest, in px of the observation, that a cube in its area appears from where the fitted cell puts it."""

    def pixels(camera: Camera) -> Array:
        return np.array([project(observation_pinhole(camera), point)[:2] for point in area_points(fitted)])

    camera = fitted.camera
    in_frame = bend((pixels(truth) / Camera.image.size - 0.5) / truth.focal, truth.k1) * truth.focal
    undistorted = unbend(in_frame / camera.focal, camera.k1) * camera.focal
    observed = Camera.image.size * (0.5 + (undistorted - camera.crop.center) / camera.crop.size)
    return float(np.linalg.norm(observed - pixels(camera), axis=1).max())


def bumps(folder: Path) -> str:
    """Whether the right frames are named, if those from each of FIRST_BUMPED on are shifted, or turned."""
    recording = read_recording(folder, Cell().arm)
    named = 0
    width, height = recording.frames.shape[:0:-1]
    shifts = [np.array([[1, 0, x * height], [0, 1, y * height]]) for x, y in ((0.008, 0), (-0.03, 0.04))]
    warps = [*shifts, cv2.getRotationMatrix2D((width / 2, height / 2), 2, 1)]
    for first, warp in itertools.product(FIRST_BUMPED, warps):
        frames = recording.frames.copy()
        for frame in frames[first:]:
            frame[:] = cv2.warpAffine(frame, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        try:
            check_stillness(recording._replace(episode=dataclasses.replace(recording.episode, images=frames)))
        except InputError as error:
            named += f"and {recording.names[first]!r}" in str(error)
    return f"{folder.name}: {named} of {len(FIRST_BUMPED) * len(warps)} bumps are placed between the right frames"


def measure(folder: Path, case: Case, joint: int, offset_deg: float) -> str:
    truth = Camera.read(folder / "truth.yaml")
    started = time.process_time()
    try:
        recording = read_recording(folder, Cell().arm)
        recording.episode.joints[:, joint - 1] += math.radians(offset_deg)
        cell = calibrate(Cell(), recording, fit_camera(recording)).cell
        miss = 1000 * math.dist(cell.camera.position, truth.position)
        result = (
            f"{reprojection_error(truth, cell):.2f} | {miss:.0f} | {cell.camera.fov_deg:.1f}°, {cell.camera.k1:.2f}"
        )
    except InputError as error:
        result = f"refused: {error} | |"
    scene = ", ".join([case.scenery] + ["swinging"] * case.swinging + ["cluttered"] * case.cluttered)
    scene += f", joint {joint} {offset_deg:+g}°" if offset_deg else ""
    return (
        f"| {case.fov_deg}°, {case.k1} | {case.size[0]}x{case.size[1]} "
        f"| {100 * math.dist(truth.position, Camera().position):.0f} | {scene} | ±{case.spread_deg}° "
        f"| {result} | {time.process_time() - started:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", type=Path, help="the meshes folder of kinova_description")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/mico/calibration", help="keeps the frames")
    parser.add_argument("--seed", type=int, default=0, help="draws the cameras, the poses and the clutter")
    parser.add_argument("--offset", type=float, default=0, metavar="DEG", help="on joints 2 to 6 in turn, + then -")
    parser.add_argument("--bumps", action="store_true", help="count the bumps of the tripod that are found instead")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    if not arguments.bumps:
        print("| Lens, k1 | Frame | Moved (cm) | Scene | Poses | Error (px) | Position (mm) | Fitted lens | CPU (s) |")
        print("|---" * 9 + "|")
    for number, case in enumerate(CASES):
        folder = arguments.cache / f"{arguments.seed}-{number}"
        if not (folder / "truth.yaml").exists():
            rng = np.random.default_rng([arguments.seed, number])
            gazebo = multiprocessing.get_context("spawn").Process(
                target=record, args=(folder, case, arguments.meshes.resolve(), rng)
            )
            gazebo.start()
            gazebo.join()
            if gazebo.exitcode:
                raise SystemExit(f"Gazebo could not record {folder}")
        joint = 2 + number % 5
        offset = arguments.offset * (1 if number < 5 else -1)
        print(bumps(folder) if arguments.bumps else measure(folder, case, joint, offset), flush=True)


if __name__ == "__main__":
    main()
