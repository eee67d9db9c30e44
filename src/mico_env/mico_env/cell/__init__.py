"""The cell: the user's bench. Metres, z up, the origin at the underside of the arm's base."""

import base64
import itertools
import math
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from mico_description.arm import Arm, default_arm
from mico_description.vectors import Array
from mico_env.cell.mesh import is_solid, with_hull
from mico_env.settings import Settings, read_yaml
from mico_env.specs import ImageSpec


def _in_metres(value: float) -> float:
    if abs(value) > 5:
        raise ValueError("expected metres, at most 5")
    return value


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError("expected [low, high]")
    return span


def _photo(text: str) -> str:
    text = "".join(text.split())  # an editor may have wrapped the line
    try:
        length = len(base64.b64decode(text, validate=True))
    except ValueError:
        length = -1
    if length not in (0, math.prod(Camera.image.shape)):
        raise ValueError("damaged: delete this key, or calibrate again")
    return text


def _three(size: Any) -> Any:
    return size if isinstance(size, list | tuple) else (size,) * 3


Side = Annotated[float, Field(ge=0.025, le=0.07)]
Unit = Annotated[float, Field(ge=-1, le=1)]
Metres = Annotated[float, AfterValidator(_in_metres)]
Point = tuple[Metres, Metres, Metres]
Span = Annotated[tuple[Metres, Metres], AfterValidator(_ordered)]


class Crop(Settings):
    """The square of the frame that the policy sees, once undistorted, in units of the frame's shorter side."""

    center: tuple[float, float] = (0.0, 0.0)  # right and down from the frame's middle
    size: float = Field(default=1.0, ge=0.1, le=1)


class Camera(Settings):
    image: ClassVar[ImageSpec] = ImageSpec(size=64, channels=1)  # what its crop is shrunk to

    position: Point = (0.45, -0.85, 0.5)
    look_at: Point = (0.0, -0.27, 0.17)
    roll_deg: float = Field(default=0.0, ge=-180, le=180)  # clockwise, seen from behind the camera
    fov_deg: float = Field(default=42.0, ge=10, le=120)  # across the frame's shorter side: vertical, on a level webcam
    k1: float = Field(default=0.0, ge=-0.6, le=0.6)  # radial distortion, as in OpenCV: negative for a barrel
    crop: Crop = Crop()
    latency: float = Field(default=0.08, ge=0, le=0.6)  # s from a webcam's exposure to the frame's arrival

    @property
    def focal(self) -> float:
        """The focal length, in units of the frame's shorter side."""
        return 0.5 / math.tan(math.radians(self.fov_deg) / 2)

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if math.dist(self.position, self.look_at) < 0.01:
            raise ValueError("position and look_at are the same point")
        return self


class Table(Settings):
    height: float = Field(default=0.0, ge=-0.3, le=0.15)  # of the work surface


class Area(Settings):
    x: Span = (-0.1, 0.1)
    y: Span = (-0.4, -0.3)


class Object(Settings):
    """What is to be lifted, and where its centre may lie."""

    shape: Literal["box", "cylinder", "sphere", "hull"] = "box"
    size: Annotated[tuple[Side, Side, Side], BeforeValidator(_three)] = (0.045,) * 3  # width, depth and height
    mass: float = Field(default=0.05, ge=0.005, le=0.5)  # kg
    shade: float = Field(default=0.95, ge=0, le=1)  # black to white
    area: Area = Area()
    hull: tuple[tuple[Unit, Unit, Unit], ...] = Field(default=(), max_length=100)  # points, in units of half the size

    @property
    def hull_points(self) -> Array:
        """In metres from its centre."""
        return np.asarray(np.reshape(self.hull, (-1, 3)) * self.size / 2)

    @model_validator(mode="after")
    def _is_that_shape(self) -> Self:
        if len(set(self.size[: {"cylinder": 2, "sphere": 3}.get(self.shape, 1)])) > 1:
            raise ValueError(f"size gives the {self.shape} two diameters")
        if (self.shape == "hull") != is_solid(np.array(self.hull)):
            raise ValueError("shape 'hull' and its points go together; name a mesh file as the shape to get both")
        return self


class Start(Settings):
    joints_deg: tuple[float, ...] = (258.0, 213.0, 102.0, 336.0, 82.0, 324.0)
    spread_deg: float = Field(default=20.0, ge=0, le=45)  # each joint starts up to this far either side
    min_height: Metres = 0.11  # of `end_effector` above the table


class Gripper(Settings):
    """Where this arm's fingers stop when they close, in radians."""

    empty: float = Field(default=1.39, ge=1, le=1.6)
    holding: float = Field(default=1.0, ge=0.5, le=1.5)  # on the cube

    @model_validator(mode="after")
    def _tells_them_apart(self) -> Self:
        if self.holding > self.empty - 0.1:
            raise ValueError("holding must be at least 0.1 below empty")
        return self


class Box(Settings):
    x: Span
    y: Span
    z: Span


class Cell(Settings):
    camera: Camera = Camera()
    table: Table = Table()
    object: Object = Object()
    start: Start = Start()
    gripper: Gripper = Gripper()
    workspace: Box = Box(x=(-0.55, 0.55), y=(-0.7, 0.3), z=(-0.3, 0.85))  # the whole arm stays inside
    keep_out: tuple[Box, ...] = Field(default=(), max_length=32)
    bench_photo: Annotated[str, AfterValidator(_photo)] = ""  # an observation of the empty bench: its bytes in base64

    @model_validator(mode="after")
    def _starts_every_joint(self) -> Self:
        if len(self.start.joints_deg) != self.arm.joint_count:
            raise ValueError(f"start.joints_deg: expected {self.arm.joint_count} angles")
        return self

    @classmethod
    def read(cls, path: Path | str) -> Self:
        return cls.parse(with_hull(read_yaml(Path(path)), Path(path)), path)

    @property
    def arm(self) -> Arm:
        return default_arm()

    @property
    def start_joints(self) -> Array:
        """The middle start pose, in rad."""
        return np.radians(self.start.joints_deg)

    @property
    def rest_height(self) -> float:
        """The z of the cube's centre when it lies on the table."""
        return self.table.height + self.object.size[2] / 2

    @property
    def area_center(self) -> tuple[float, float, float]:
        """The centre of a cube that lies in the middle of its area."""
        return sum(self.object.area.x) / 2, sum(self.object.area.y) / 2, self.rest_height

    @property
    def area_corners(self) -> Array:
        """(4, 3): the centre of a cube that lies in each corner of its area."""
        area = self.object.area
        return np.array([(x, y, self.rest_height) for x, y in itertools.product(area.x, area.y)])
