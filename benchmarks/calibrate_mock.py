"""Calibrate on the mock driver over Gazebo, as calibrate.launch.py does, and compare the cell with the bench."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from mico_env.cell import Cell
from mico_env.vision.pinhole import observation_pinhole, project_all
from mico_sim_bringup.gazebo.world import write_world

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import calibrate_on_mock  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("bench", type=Path, help="the cell that the mock shows, such as benches/low-table.yaml")
parser.add_argument("folder", type=Path, help="a new one, for the recording and cell.yaml")
arguments = parser.parse_args()

bench, started = Cell.read(arguments.bench), time.monotonic()
arguments.folder.mkdir()
world = write_world(arguments.folder, bench, "plain", None)
cell, report = calibrate_on_mock(arguments.bench, arguments.folder, simulator="gazebo", world=str(world))
true_camera = bench.camera.model_copy(update={"crop": cell.camera.crop})
seen, expected = (project_all(observation_pinhole(c), bench.area_corners)[:, :2] for c in (true_camera, cell.camera))
print(
    f"{time.monotonic() - started:.0f} s; error {np.linalg.norm(seen - expected, axis=1).max():.2f} px; "
    f"latency {cell.camera.latency} s for {bench.camera.latency}; {cell.gripper}; violations {report['violations']}"
)
