"""The default cell in MuJoCo's and in PyBullet's own renderer, each at its cheapest settings.

They draw the xacro's boxes and cylinders, the cube and a plain table from the cell's camera at 64x64, with no
shadows, textures, anti-aliasing or noise. Robox draws all of those. Each `render` takes one of Robox's worlds.
"""

import os
import tempfile

os.environ.setdefault("MUJOCO_GL", "egl")  # needs no display; without a GPU, Mesa's llvmpipe draws
os.environ.setdefault("EGL_PLATFORM", "surfaceless")

import mujoco
import numpy as np
import pybullet

from mico_env.cell import Cell
from mico_env.vision.pinhole import camera_pose

CELL = Cell()
SIZE = CELL.camera.image.size
POSE = camera_pose(CELL.camera)
ARM, TABLE, CUBE = (0.05, 0.05, 0.05, 1), (0.7, 0.7, 0.7, 1), (1, 1, 1, 1)
TABLE_SIZE, CUBE_SIZE = (15, 15, 0.01), tuple(side / 2 for side in CELL.object.size)  # halves; the table fills the view
TABLE_CENTER = (0, 0, CELL.table.height - TABLE_SIZE[2])


class MujocoRenderer:
    def __init__(self) -> None:
        spec = mujoco.MjSpec.from_string(CELL.arm.description())
        for geom in spec.geoms:
            geom.rgba = ARM
        box, scene = mujoco.mjtGeom.mjGEOM_BOX, spec.worldbody
        scene.add_geom(type=box, size=TABLE_SIZE, pos=TABLE_CENTER, rgba=TABLE)
        cube = scene.add_body()
        cube.add_freejoint()
        cube.add_geom(type=box, size=CUBE_SIZE, rgba=CUBE)
        turn = np.empty(4)
        mujoco.mju_mat2Quat(turn, (POSE[:, :3] * (1, -1, -1)).flatten())
        scene.add_camera(pos=POSE[:, 3], quat=turn, fovy=CELL.camera.fov_deg)
        spec.visual.headlight.ambient, spec.visual.headlight.specular = (0.5,) * 3, (0,) * 3
        spec.visual.global_.offwidth = spec.visual.global_.offheight = SIZE
        spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
        spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = 12, 2, 1
        self._model = spec.compile()
        self._data, self._renderer = mujoco.MjData(self._model), mujoco.Renderer(self._model, SIZE, SIZE)
        for flag in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
            self._renderer.scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False

    def render(self, world: np.void) -> np.ndarray:
        self._data.qpos = np.concatenate([world["joints"], world["fingers"], world["object_pose"]])
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._renderer.update_scene(self._data, 0)
        return self._renderer.render()[..., 1]

    def close(self) -> None:
        self._renderer.close()


class PybulletRenderer:
    def __init__(self) -> None:
        pybullet.connect(pybullet.DIRECT)
        with tempfile.NamedTemporaryFile("w", suffix=".urdf") as file:
            file.write(CELL.arm.description())
            file.flush()
            self._arm = pybullet.loadURDF(file.name, useFixedBase=True)
        links = range(pybullet.getNumJoints(self._arm))
        names = [pybullet.getJointInfo(self._arm, link)[1].decode() for link in links]
        self._joints = [names.index(name) for name in CELL.arm.position_names]
        for link in links:
            pybullet.changeVisualShape(self._arm, link, rgbaColor=ARM)
        table, cube = (
            pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=size, rgbaColor=colour)
            for size, colour in ((TABLE_SIZE, TABLE), (CUBE_SIZE, CUBE))
        )
        pybullet.createMultiBody(baseVisualShapeIndex=table, basePosition=TABLE_CENTER)
        self._cube = pybullet.createMultiBody(baseVisualShapeIndex=cube)
        self._view = pybullet.computeViewMatrix(POSE[:, 3], CELL.camera.look_at, -POSE[:, 1])
        self._lens = pybullet.computeProjectionMatrixFOV(CELL.camera.fov_deg, 1, 0.1, 30)

    def render(self, world: np.void) -> np.ndarray:
        angles, pose = np.concatenate([world["joints"], world["fingers"]]), world["object_pose"]
        pybullet.resetJointStatesMultiDof(self._arm, self._joints, angles[:, None].tolist())
        pybullet.resetBasePositionAndOrientation(self._cube, pose[:3], pose[[4, 5, 6, 3]])
        settings = {"shadow": 0, "renderer": pybullet.ER_TINY_RENDERER, "flags": pybullet.ER_NO_SEGMENTATION_MASK}
        image = pybullet.getCameraImage(SIZE, SIZE, self._view, self._lens, **settings)[2]
        return np.asarray(image, np.uint8).reshape(SIZE, SIZE, 4)[..., 1]

    def close(self) -> None:
        pybullet.disconnect()
