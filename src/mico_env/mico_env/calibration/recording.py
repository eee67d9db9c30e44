"""Reads a folder of frames with its poses.csv."""

import csv
import io
import math
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_env.calibration.silhouette import PosedArm
from mico_env.calibration.view import Size
from mico_env.cell import Camera
from mico_env.episode import Episode
from mico_env.motion.grip import CLOSED_BEYOND
from mico_env.settings import InputError

POSES_FILE = "poses.csv"
MIN_FRAMES = 8
MAX_FRAMES = 40  # of a longer recording, an even sample is read
MAX_CSV_BYTES = 1_000_000
MAX_MEGAPIXELS = 50
MAX_ASPECT = 3
MAX_TURNS = 4  # of an endless joint; the driver reports up to two
RANGE_SLACK = 0.2  # rad
WORKING_SIDE = 480  # px: a frame's shorter side is shrunk to this


class Recording(NamedTuple):
    arm: Arm
    episode: Episode  # with whole grey frames, and no actions
    names: list[str]  # of their files
    size: Size  # that the camera delivers

    @property
    def frames(self) -> Array:
        return self.episode.images

    @property
    def posed_arm(self) -> PosedArm:
        assert self.episode.fingers is not None
        return PosedArm(self.arm, self.episode.joints, self.episode.fingers)


class _Row(NamedTuple):
    where: str  # words that point an error at it
    cells: dict[str, str]


def columns_of(arm: Arm) -> tuple[str, ...]:
    return "image", *(f"q{number + 1}" for number in range(arm.joint_count)), "finger"


def recording_of(arm: Arm, frames: Array, poses: Array, names: list[str], size: Size) -> Recording:
    """Each of `poses` is the joints, then one angle for all fingers."""
    joints, finger = np.split(poses, [arm.joint_count], axis=1)
    closed = finger[:, 0] > CLOSED_BEYOND
    episode = Episode(frames, joints, closed, actions=np.zeros(0), fingers=finger.repeat(len(arm.finger_names), 1))
    return Recording(arm, episode, names, size)


def read_recording(folder: Path, arm: Arm) -> Recording:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    rows = _read_rows(folder / POSES_FILE, columns_of(arm))
    if len(rows) < MIN_FRAMES:
        raise InputError(f"{folder / POSES_FILE}: has {len(rows)} poses; at least {MIN_FRAMES} are needed, best 20")
    poses = np.array([[_angle(arm, where, name, row[name]) for name in columns_of(arm)[1:]] for where, row in rows])
    chosen = np.linspace(0, len(rows) - 1, min(len(rows), MAX_FRAMES)).round().astype(int)
    names = []
    frames = []
    sizes = []
    for where, row in (rows[index] for index in chosen):
        name = row["image"].replace("\\", "/")
        frame, size = _read_frame(folder / name, f"{where}: image {name!r:.80}")
        names.append(name)
        frames.append(frame)
        sizes.append(size)
        if size != sizes[0]:
            raise InputError(f"{where}: image {name!r} is {size[0]}x{size[1]}, unlike {names[0]!r}")
    return recording_of(arm, np.array(frames), poses[chosen], names, sizes[0])


def _read_rows(path: Path, columns: tuple[str, ...]) -> list[_Row]:
    """Those under the header."""
    if not path.is_file():
        raise InputError(f"{path}: missing; it lists each image with the arm's pose")
    if path.stat().st_size > MAX_CSV_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_CSV_BYTES // 10**6} MB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        delimiter = max(",;\t", key=next((line for line in text.split("\n") if "q1" in line.lower()), "").count)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except UnicodeDecodeError, csv.Error:
        raise InputError(f"{path}: not CSV in UTF-8; save it as that") from None
    lines = [(number, cells) for number, cells in lines if any(cells) and not cells[0].startswith("#")]
    headers = [[cell.lower() for cell in cells] for _, cells in lines]
    first = next((index for index, header in enumerate(headers) if "q1" in header), 0)  # a title may come before
    header = headers[first] if headers else []
    for name in columns:
        if header.count(name) != 1:
            raise InputError(f"{path}: needs one column '{name}'; its header must be {','.join(columns)}")
    rows = []
    for number, cells in lines[first + 1 :]:
        if any(cells[len(header) :]):
            raise InputError(f"{path}: line {number}: has {len(cells)} values for {len(header)} columns")
        rows.append(_Row(f"{path}: line {number}", dict(zip(header, cells + [""] * len(header), strict=False))))
    return rows


def _angle(arm: Arm, where: str, name: str, text: str) -> float:
    try:
        angle = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))  # no angle is large enough for 1,234
    except ValueError:
        angle = math.nan
    if not math.isfinite(angle):
        raise InputError(f"{where}: {name}: expected a number of radians, got {text!r:.40}")
    joint = columns_of(arm).index(name) - 1
    low = max([*arm.joint_low, arm.finger_range[0]][joint], -MAX_TURNS * math.tau)
    high = min([*arm.joint_high, arm.finger_range[1]][joint], MAX_TURNS * math.tau)
    if name != "finger" and -math.pi <= angle < low:  # wrapped to ±π
        angle += math.tau
    if not low - RANGE_SLACK <= angle <= high + RANGE_SLACK:
        raise InputError(
            f"{where}: {name}: expected radians, not degrees, from {low:.2f} to {high:.2f}; got {text:.40}"
        )
    return angle


def _read_frame(path: Path, where: str) -> tuple[Array, Size]:
    """The frame upright and in grey at the working size, and its own size."""
    least = Camera.image.size
    too_large = f"{where} is larger than the limit of {MAX_MEGAPIXELS} megapixels"
    try:
        if not path.is_file():
            raise FileNotFoundError
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            width, height = image.size
            if width * height > MAX_MEGAPIXELS * 10**6:
                raise InputError(too_large)
            if min(image.size) < least or max(image.size) > MAX_ASPECT * min(image.size):
                raise InputError(f"{where} is {width}x{height}: expected a camera's frame, at least {least} px high")
            if image.mode == "F":
                raise InputError(f"{where} holds floating-point pixels; save it with 8 or 16 bits a channel")
            grey = ImageOps.exif_transpose(image)
        if grey.mode.startswith("I"):  # Pillow scales 16-bit colour itself, but clips 16-bit grey
            grey = grey.convert("I").point(lambda level: level / 256)
        width, height = grey.size
        zoom = min(WORKING_SIDE / min(grey.size), 1)
        grey = grey.convert("L").resize((round(width * zoom), round(height * zoom)), Image.Resampling.BOX)
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except FileNotFoundError:
        raise InputError(f"{where} is missing") from None
    except OSError, SyntaxError:
        raise InputError(f"{where} cannot be read as a picture") from None
    return np.asarray(grey), (width, height)
