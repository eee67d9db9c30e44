"""Generates the Gazebo world from the xacro and the cell."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_env import shapes
from mico_env.cell import Cell
from mico_env.robox.props import Prop
from mico_env.vision.pinhole import frame_pinhole
from mico_nodes.description import body_angles
from mico_nodes.messages import CAMERA_FRAME
from mico_sim_bringup.frames import SHORTER_SIDE, frame_size
from mico_sim_bringup.gazebo.meshes import hull_triangles, write_decimated, write_stl
from mico_sim_bringup.gazebo.names import ARM, CUBE, IMAGE_TOPIC, NAME, PROP, TRIGGER_TOPIC

PHYSICS_STEP = 0.004  # s
FRAME_PERIOD = 0.04  # s


@dataclass(frozen=True)
class Scenery:
    wall: str
    ambient: float
    sun: str  # the direction that its light travels
    shadows: bool
    wooden: bool
    camera_shift: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m: right, down, forward
    camera_turn_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # about those axes
    cluttered: bool = False


SCENERIES = {
    "plain": Scenery("0.35 0.38 0.42", 0.4, "-0.3 0.3 -0.9", shadows=False, wooden=False),
    # A test of transfer: a wooden table, bright walls, hard side light, and the camera 1 cm and 1° from the cell's.
    "workshop": Scenery("0.8 0.79 0.74", 0.25, "0.55 0.35 -0.75", True, True, (0.007, -0.005, 0.005), (0.7, -0.7, 0.0)),
}
# For the recipe `robust`: five loose objects, and the camera 10 cm and 5° from the cell's.
SCENERIES["cluttered"] = replace(
    SCENERIES["workshop"], camera_shift=(-0.06, -0.07, -0.04), camera_turn_deg=(-3, 2.6, 3), cluttered=True
)


class Distractor(NamedTuple):
    shape: str
    size: tuple[float, float, float]  # m
    shade: float
    place: tuple[float, float]  # m from the middle of the area: 12 cm or more from the default one's edge


DISTRACTORS = (
    Distractor("box", (0.08, 0.05, 0.04), 0.15, (0.22, 0.0)),
    Distractor("box", (0.04, 0.04, 0.07), 0.6, (-0.22, 0.05)),
    Distractor("cylinder", (0.06, 0.06, 0.08), 0.35, (0.1, 0.17)),
    Distractor("cylinder", (0.03, 0.03, 0.05), 0.05, (0.0, -0.17)),
    Distractor("sphere", (0.06, 0.06, 0.06), 0.55, (-0.12, 0.17)),
)


def _material(colour: str, texture: Path | None = None) -> str:
    albedo = f"<albedo_map>{escape(str(texture))}</albedo_map><metalness>0</metalness><roughness>0.9</roughness>"
    pbr = f"<pbr><metal>{albedo}</metal></pbr>" if texture else ""
    return f"<material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse>{pbr}</material>"


def _box(size: str) -> str:
    return f"<geometry><box><size>{size}</size></box></geometry>"


def _write_wood(path: Path) -> Path:
    along, across = np.mgrid[0:1:512j, 0:1:512j]
    planks = np.random.default_rng(0).uniform(0.85, 1.1, 9)[(across * 8).astype(int)]
    grain = 1 + 0.08 * np.sin(300 * across + 4 * np.sin(9 * along + 40 * across)) + 0.05 * np.sin(83 * across)
    Image.fromarray(((planks * grain)[..., None] * (176, 130, 84)).astype(np.uint8)).save(path)
    return path


def _camera(cell: Cell, scenery: Scenery, side: int, triggered: bool) -> str:
    width, height = frame_size(cell.camera, side)
    pinhole = frame_pinhole(cell.camera, width, height)
    position = pinhole.pose @ [*scenery.camera_shift, 1]
    turn = Rotation.from_euler("xyz", scenery.camera_turn_deg, degrees=True)
    angles = body_angles(pinhole.pose[:, :3] @ turn.as_matrix())
    return f"""<model name="camera"><static>true</static><pose>{_words([*position, *angles])}</pose>
      <link name="camera"><sensor name="camera" type="camera">
        <topic>{IMAGE_TOPIC}</topic><frame_id>{CAMERA_FRAME}</frame_id>
        <update_rate>{0 if triggered else 1 / FRAME_PERIOD}</update_rate><always_on>true</always_on>
        <camera>
          <triggered>{str(triggered).lower()}</triggered><trigger_topic>{TRIGGER_TOPIC}</trigger_topic>
          <horizontal_fov>{2 * math.atan(width / 2 / pinhole.focal)}</horizontal_fov>
          <image><width>{width}</width><height>{height}</height><anti_aliasing>0</anti_aliasing></image>
          <clip><near>0.05</near><far>10</far></clip>
        </camera>
      </sensor></link></model>"""


def _words(numbers: list[float] | Array | tuple[float, ...]) -> str:
    return " ".join(str(float(number)) for number in numbers)


def _geometry(shape: str, size: tuple[float, float, float]) -> str:
    radius = f"<radius>{size[0] / 2}</radius>"
    return {
        "box": _box(_words(size)),
        "cylinder": f"<geometry><cylinder>{radius}<length>{size[2]}</length></cylinder></geometry>",
        "sphere": f"<geometry><sphere>{radius}</sphere></geometry>",
    }[shape]


def _visual(geometry: str, shade: float) -> str:
    return f'<visual name="cube">{geometry}{_material(_words([shade**2.2] * 3))}</visual>'


def _solid(shape: str, size: tuple[float, float, float], mass: float, shade: float, geometry: str = "") -> str:
    """A link with the inertia of its bounding box."""
    (x, y, z) = size
    geometry = geometry or _geometry(shape, size)
    moments = {"xx": y**2 + z**2, "yy": x**2 + z**2, "zz": x**2 + y**2}
    inertia = "".join(f"<i{axis}>{mass * squares / 12}</i{axis}>" for axis, squares in moments.items())
    return f"""<link name="cube">
        <inertial><mass>{mass}</mass><inertia>{inertia}</inertia></inertial>
        <collision name="cube">{geometry}</collision>
        {_visual(geometry, shade)}
      </link>"""


def _distractors(cell: Cell) -> str:
    models = []
    for index, (shape, size, shade, offset) in enumerate(DISTRACTORS):
        x, y = np.add(cell.area_center[:2], offset)
        pose = _words([x, y, cell.table.height + size[2] / 2, 0, 0, index])
        models.append(f'<model name="distractor{index}"><pose>{pose}</pose>{_solid(shape, size, 0.1, shade)}</model>')
    return "".join(models)


def _drawn(props: tuple[Prop, ...]) -> str:
    """Under the table, until they are placed."""
    return "".join(
        f"""<model name="{PROP}{index}"><static>true</static><pose>0 0 -1 0 0 0</pose><link name="link">
          {_visual(_geometry(shapes.NAMES[prop.shape], prop.size), prop.shade)}</link></model>"""
        for index, prop in enumerate(props)
    )


def _cube(folder: Path, cell: Cell) -> str:
    thing = cell.object
    mesh = ""
    if thing.hull:
        write_stl(folder / "hull.stl", hull_triangles(cell))
        mesh = f"<geometry><mesh><uri>{escape(str(folder / 'hull.stl'))}</uri></mesh></geometry>"
    return f"""<model name="{CUBE}"><pose>{_words(cell.area_center)} 0 0 0</pose>
      {_solid(thing.shape, thing.size, thing.mass, thing.shade, mesh)}
      <plugin filename="gz-sim-pose-publisher-system" name="gz::sim::systems::PosePublisher">
        <publish_model_pose>true</publish_model_pose><publish_nested_model_pose>true</publish_nested_model_pose>
        <publish_link_pose>false</publish_link_pose><update_frequency>{1 / FRAME_PERIOD}</update_frequency>
      </plugin></model>"""


def _write_arm(arm: Arm, folder: Path, meshes: Path | None, control: dict[str, str]) -> Path:
    if meshes:
        write_decimated(arm, meshes, folder)
    robot = ElementTree.fromstring(arm.description(meshes=folder.as_uri() if meshes else "", **control))
    base = robot.findall("link[collision]")[0]
    base.remove(base.findall("collision")[0])  # a raised table passes through it
    for limit in robot.iter("limit"):  # under DART, a joint commanded past its velocity limit runs away
        limit.set("velocity", "1000")
    for colour in robot.iter("color"):  # Gazebo's materials are linear, and a URDF's are as displayed
        colour.set("rgba", _words(np.array(colour.attrib["rgba"].split(), float) ** 1.8))
    ElementTree.ElementTree(robot).write(folder / "arm.urdf")
    return folder / "arm.urdf"


def write_world(
    folder: Path,
    cell: Cell,
    scenery_name: str,
    meshes: Path | None,
    side: int = SHORTER_SIDE,
    control: dict[str, str] | None = None,
    props: tuple[Prop, ...] = (),
) -> Path:
    """Write the world and what it refers to into `folder`.

    With `control`, the xacro's ros2_control arguments, it runs in real time and its camera streams.
    Without, it is stepped from outside and its camera waits to be triggered.
    """
    scenery = SCENERIES[scenery_name]
    surface = _material("1 1 1", _write_wood(folder / "wood.png")) if scenery.wooden else _material("0.16 0.17 0.18")
    systems = (
        {"physics": "Physics", "user-commands": "UserCommands", "scene-broadcaster": "SceneBroadcaster"}
        if control
        else {"physics": "Physics"}
    )
    plugins = "".join(
        f'<plugin filename="gz-sim-{file}-system" name="gz::sim::systems::{name}"/>' for file, name in systems.items()
    )
    path = folder / "world.sdf"
    path.write_text(
        f"""<sdf version="1.12"><world name="{NAME}">
    <physics name="physics" type="dart">
      <max_step_size>{PHYSICS_STEP}</max_step_size><real_time_factor>{int(bool(control))}</real_time_factor>
    </physics>
    {plugins}
    <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
      <render_engine>ogre2</render_engine>
    </plugin>
    <scene>
      <ambient>{_words([scenery.ambient] * 3)}</ambient><background>{scenery.wall}</background><grid>false</grid>
    </scene>
    <light name="sun" type="directional">
      <direction>{scenery.sun}</direction><diffuse>0.8 0.8 0.8 1</diffuse><specular>0.1 0.1 0.1 1</specular>
      <cast_shadows>{str(scenery.shadows).lower()}</cast_shadows>
    </light>
    <model name="table"><static>true</static><pose>0 -0.2 {cell.table.height} 0 0 0</pose><link name="table">
      <collision name="table"><pose>0 0 -0.5 0 0 0</pose>{_box("20 20 1")}</collision>
      <visual name="table"><pose>0 0 -0.02 0 0 0</pose>{_box("1.6 1.3 0.04")}{surface}</visual>
    </link></model>
    {_cube(folder, cell)}{_drawn(props)}{_distractors(cell) if scenery.cluttered else ""}
    {_camera(cell, scenery, side, triggered=not control)}
    <include><name>{ARM}</name><uri>{escape(str(_write_arm(cell.arm, folder, meshes, control or {})))}</uri></include>
  </world></sdf>
""",
        encoding="utf-8",
    )
    return path
