"""Draws Robox's worlds as the cell's camera sees them."""

import math
from typing import Any, NamedTuple

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import ArmRecord, body_poses, shape_poses
from mico_description.vectors import Array, Vector, add, column, compose, dot, scale, subtract, vector
from mico_env.cell import Cell
from mico_env.robox.appearance import HAZE_BLUR, HAZE_NOISE, HAZE_SHADOW
from mico_env.robox.backdrop import make_texture, paint_backdrop, paint_photo, read_photo, shows_photo
from mico_env.robox.hulls import Solid, lit_share, paint_hull
from mico_env.robox.props import FLAT
from mico_env.robox.raster import Pair, f32, paint
from mico_env.shapes import BOX, outlines
from mico_env.vision.keypoints import keypoints_of
from mico_env.vision.pinhole import Pinhole, observation_pinhole, project

NOISE_OFFSETS = 8191


class Frames(NamedTuple):
    """A row for each world."""

    images: Array  # grey uint8
    keypoints: Array  # `keypoints_of`


class Scene(NamedTuple):
    arms: Array  # `Arm.records`
    blur_scale: float  # from px of the observation
    table: Array  # the middle of the cube's area, on the surface, then the area's radius
    outlines: Array  # of `shapes`
    object_shade: float
    texture: Array
    noise: Array
    photo: Array
    photo_pinhole: Pinhole


@compiled
def seen_through(pinhole: Pinhole, look: Any) -> Pinhole:
    """The camera with this episode's error. The angles are small enough to be linear."""
    (x, y, z) = vector(look.camera_turn)
    shift = look.camera_shift
    error = np.array(((1.0, -z, y, shift[0]), (z, 1.0, -x, shift[1]), (-y, x, 1.0, shift[2])))
    pose = np.empty((3, 4))
    compose(pinhole.pose, error, pose)
    return Pinhole(pose, pinhole.focal * look.camera_zoom, pinhole.center_x, pinhole.center_y)


@compiled
def pixels_of(nominal: Pinhole, looks: Array, points: Array) -> Array:
    """(n, k, 2): where each world's k points show in its image."""
    pixels = np.empty((len(points), points.shape[1], 2), np.float32)
    for index in range(len(points)):
        pinhole = seen_through(nominal, looks[index])
        for at in range(points.shape[1]):
            pixels[index, at, 0], pixels[index, at, 1], _ = project(pinhole, vector(points[index, at]))
    return pixels


@compiled
def _solid(pose: Array, half: Array) -> Solid:
    w = pose[3]
    x = pose[4]
    y = pose[5]
    z = pose[6]
    return (
        vector(pose),
        scale((0.5 - y * y - z * z, x * y + w * z, x * z - w * y), 2 * half[0]),
        scale((x * y - w * z, 0.5 - x * x - z * z, y * z + w * x), 2 * half[1]),
        scale((x * z + w * y, y * z - w * x, 0.5 - x * x - y * y), 2 * half[2]),
    )


@compiled
def _link(arm: ArmRecord, shape: int, pose: Array, thickness: float) -> Solid:
    half = arm.shape_half_size[shape]
    longest = arm.shape_long_axis[shape]
    first = (longest + 1) % 3
    second = (longest + 2) % 3
    return (
        column(pose, 3),
        scale(column(pose, first), half[first] * thickness),
        scale(column(pose, second), half[second] * thickness),
        scale(column(pose, longest), half[longest]),
    )


@compiled
def _image_of(pinhole: Pinhole, center: Vector, axis: Vector) -> tuple[Pair, Pair]:
    """The middle and the half-length, in the image, of the segment `center` ± `axis`."""
    a = project(pinhole, add(center, axis))
    b = project(pinhole, subtract(center, axis))
    return ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2), ((a[0] - b[0]) / 2, (a[1] - b[1]) / 2)


@compiled
def _paint_solid(
    canvas: Array, pinhole: Pinhole, solid: Solid, is_round: bool, shade: float, sheen: float, blur: float
) -> None:
    if project(pinhole, solid[0])[2] > 0.1:
        center, c = _image_of(pinhole, solid[0], solid[3])
        a = _image_of(pinhole, solid[0], solid[1])[1]
        b = _image_of(pinhole, solid[0], solid[2])[1]
        paint(canvas, center, a, b, c, is_round, shade, sheen, blur)


@compiled
def paint_silhouettes(
    arm: ArmRecord, canvases: Array, pinhole: Pinhole, shapes: Array, shades: Array, order: Array, blur: float
) -> None:
    """On each canvas, an arm alone: its `shape_poses` in the given order, each in a flat shade."""
    for index in range(len(canvases)):
        for shape in order[index]:
            link = _link(arm, shape, shapes[index, shape], 1.0)
            _paint_solid(canvases[index], pinhole, link, arm.shape_is_round[shape] > 0, shades[index, shape], 0.0, blur)


@compiled
def _paint_box(
    canvas: Array, pinhole: Pinhole, box: Solid, shade: float, light: Vector, ambient: float, blur: float
) -> None:
    axes = box[1:]
    to_camera = subtract(column(pinhole.pose, 3), box[0])
    for face in range(3):
        normal = scale(axes[face], math.copysign(1.0, dot(axes[face], to_camera)))
        # The first face fills the whole outline, so that no seam shows between the others.
        side = (add(box[0], normal), axes[(face + 1) % 3], axes[(face + 2) % 3], (0.0, 0.0, 0.0))
        _paint_solid(
            canvas, pinhole, side if face else box, False, shade * lit_share(normal, light, ambient), 0.0, blur
        )


@compiled
def _object(scene: Scene, world: Any, index: int) -> tuple[Solid, int, float]:
    """The solid, shape and shade of the object to lift (0), or of a prop."""
    if index == 0:
        return _solid(world.object_pose, world.object_half), world.object_shape, scene.object_shade
    solid = _solid(world.prop_poses[index - 1], world.prop_halves[index - 1])
    return solid, world.prop_shapes[index - 1], world.prop_shades[index - 1]


@compiled
def _shadow_of(solid: Solid, light: Vector, table_height: float) -> Solid:
    fall = scale(light, -1 / light[2])
    return (
        add(solid[0], scale(fall, solid[0][2] - table_height)),
        add(solid[1], scale(fall, solid[1][2])),
        add(solid[2], scale(fall, solid[2][2])),
        add(solid[3], scale(fall, solid[3][2])),
    )


@compiled
def _far_to_near(depths: Array) -> Array:
    """A stable sort by counting: for so few, it is quicker than one that branches."""
    order = np.zeros(len(depths), np.int64)
    for index in range(len(depths)):
        rank = 0
        for other in range(len(depths)):
            rank += (depths[other] > depths[index]) | ((depths[other] == depths[index]) & (other < index))
        order[rank] = index
    return order


@compiled
def _paint_world(
    canvas: Array, backdrop: Array, pinhole: Pinhole, scene: Scene, world: Any, look: Any, blur: float
) -> None:
    arm = scene.arms[0]
    links = len(arm.shape_body)
    shapes = shape_poses(arm, body_poses(arm, world.joints), world.fingers)
    count = links + 1 + world.props
    darkening = max(look.shadow, HAZE_SHADOW * look.haze)
    flat = math.cos(look.light_elevation)
    light = (flat * math.cos(look.light_azimuth), flat * math.sin(look.light_azimuth), math.sin(look.light_elevation))

    pixels = canvas.reshape(-1)
    behind = backdrop.reshape(-1)
    if darkening > 0:
        pixels.fill(1)
        for shape in range(count):
            if shape < links:
                solid = _link(arm, shape, shapes[shape], 1.0)
                is_round = arm.shape_is_round[shape] > 0
            else:
                solid, form, _ = _object(scene, world, shape - links)
                is_round = form != BOX
            _paint_solid(canvas, pinhole, _shadow_of(solid, light, scene.table[2]), is_round, 1 - darkening, 0.0, blur)
        for index in range(len(pixels)):
            pixels[index] *= behind[index]
    else:
        for index in range(len(pixels)):
            pixels[index] = behind[index]

    depths = np.empty(count)
    for shape in range(count):
        middle = column(shapes[shape], 3) if shape < links else _object(scene, world, shape - links)[0][0]
        is_mark = shape > links and 2 * world.prop_halves[shape - links - 1, 2] <= FLAT
        depths[shape] = 1e3 if is_mark else project(pinhole, middle)[2]  # a mark lies under all else
    for shape in _far_to_near(depths):
        if shape >= links:
            solid, form, shade = _object(scene, world, shape - links)
            if form == BOX:
                _paint_box(canvas, pinhole, solid, shade, light, look.ambient, blur)
            else:
                paint_hull(canvas, pinhole, solid, scene.outlines[form], shade, light, look.ambient, blur)
        else:
            shade = look.link_shade[shape] * (look.fingers if arm.shape_body[shape] > len(world.joints) else look.arm)
            sheen = look.gloss * (look.link_shade[shape - 1] - 1) * min(3 * shade, 0.8)
            link = _link(arm, shape, shapes[shape], look.link_thickness[shape])
            _paint_solid(canvas, pinhole, link, arm.shape_is_round[shape] > 0, shade, sheen, blur)


@compiled
def _expose(canvas: Array, noise: Array, look: Any, image: Array) -> None:
    (height, width) = canvas.shape
    exposure = look.exposure * (1 + look.brightening)
    sigma = f32(255 * (look.noise + HAZE_NOISE * look.haze))
    slope = f32(255 * exposure * look.light_slope[0] / width)
    for y in range(height):
        gain = f32(255 * exposure * (1 + look.light_slope[1] * (y / height - 0.5) - look.light_slope[0] / 2))
        line = canvas[y]
        grain = noise[y * width :]
        out = image[y]
        for x in range(width):
            value = line[x] * (gain + slope * f32(np.int32(x))) + sigma * grain[x] + f32(0.5)
            out[x] = np.int32(min(max(value, f32(0)), f32(255)))


@compiled
def _render(
    nominal: Pinhole,
    scene: Scene,
    worlds: Array,
    looks: Array,
    painted: Array,
    backdrops: Array,
    images: Array,
    keypoints: Array,
) -> None:
    canvas = np.empty(images.shape[1:], np.float32)
    for index in range(len(worlds)):
        world = worlds[index]
        look = looks[index]
        pinhole = seen_through(nominal, look)
        blur = (look.blur + HAZE_BLUR * look.haze) * scene.blur_scale
        if painted[index] != look.seed:
            white = scene.object_shade
            table = white * (1 - look.table_contrast) if white >= 0.4 else white + (1 - white) * look.table_contrast
            paint_backdrop(backdrops[index], pinhole, look, scene.texture, scene.table, table, blur)
            if len(scene.photo) and shows_photo(look):
                paint_photo(backdrops[index], pinhole, scene.photo, scene.photo_pinhole, scene.table[2])
            painted[index] = look.seed
        _paint_world(canvas, backdrops[index], pinhole, scene, world, look, blur)
        _expose(canvas, scene.noise[(int(look.seed) + 2741 * world.ticks) % NOISE_OFFSETS :], look, images[index])
        for coordinate, value in enumerate(keypoints_of(scene.arms[0], pinhole, world.joints, world.object_pose)):
            keypoints[index, coordinate] = value


class Renderer:
    """Renders `count` worlds at one size, keeping each backdrop until its look changes."""

    def __init__(self, cell: Cell, pinhole: Pinhole, count: int, width: int, height: int) -> None:
        area = np.array([cell.object.area.x, cell.object.area.y])
        self._scene = Scene(
            arms=cell.arm.records,
            blur_scale=math.sqrt(min(width, height) / cell.camera.image.size),
            table=np.array([*area.mean(axis=1), cell.table.height, math.dist(*area.T) / 2]),
            outlines=outlines(np.array(cell.object.hull)),
            object_shade=cell.object.shade,
            texture=make_texture(),
            noise=np.random.default_rng(0).standard_normal(NOISE_OFFSETS + width * height, np.float32),
            photo=read_photo(cell),
            photo_pinhole=observation_pinhole(cell.camera),
        )
        self._pinhole = pinhole
        self._keypoint_size = 2 + 2 * len(cell.arm.landmark_body)
        self._backdrops = np.zeros((count, height, width), np.float32)
        self._painted = np.full(count, np.nan)  # the seed of the look in each backdrop

    def render(self, worlds: Array, looks: Array) -> Frames:
        images = np.empty(self._backdrops.shape, np.uint8)
        keypoints = np.empty((len(worlds), self._keypoint_size), np.float32)
        _render(self._pinhole, self._scene, worlds, looks, self._painted, self._backdrops, images, keypoints)
        return Frames(images, keypoints)
