"""The check before a trial, on Robox's frames with a webcam's noise."""

import base64
import math

import cv2
import numpy as np
import pytest
from rig import CORE, Rig
from ros_tools import TIMEOUT

from mico_dqn_agent.inference.policy import Policy
from mico_env.cell import Camera, Cell, Crop
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.task import Task
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import frame_pinhole
from mico_real_bringup.driver import HOME
from mico_real_bringup.reasons import LOST_CUBE
from mico_real_bringup.trials.framing import RIGHT, WRONG, Framings, wrong_framing
from mico_real_bringup.trials.scene import Scene

CELL = Cell()
FRAME = (256, 192)
START = np.radians(CELL.start.joints_deg)
AWAY = (0.0, 5.0, 0.0)


def look(joints, seed, spoil=lambda frame: frame, cell=CELL, cube=CELL.area_center, **changes):
    robox = Robox(cell, 1)
    rng = np.random.default_rng(seed)
    robox.reset(0, joints, np.array([*cube, 1, 0, 0, 0]), rng)
    for name, value in ({"camera_shift": 0, "camera_turn": 0, "camera_zoom": 1, "noise": 0} | changes).items():
        robox.looks[name] = value
    frame = Renderer(cell, frame_pinhole(cell.camera, *FRAME), 1, *FRAME).render(robox.worlds, robox.looks)[0][0]
    noisy = spoil(frame) + rng.normal(0, 2, frame.shape)
    return observe(noisy.clip(0, 255).astype(np.uint8), cell.camera), joints


def looks(scene, seed, **changes):
    return (look(joints, seed, **changes) for joints in (START, *scene.second_looks))


@pytest.fixture(scope="module")
def scene():
    return Scene(Policy.load())


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"spoil": np.zeros_like}, "the picture is black"),
        ({"exposure": 0.08}, "the picture is black"),
        ({"spoil": lambda frame: 200 + 0.2 * frame}, "the picture is washed out"),
        ({"exposure": 4, "table_contrast": 0.5}, "the picture is washed out"),
        ({"spoil": lambda frame: cv2.blur(frame, (120, 120))}, "the picture is blank"),
        ({"spoil": lambda frame: np.where(np.arange(FRAME[0]) > 90, 60, frame)}, "the arm does not show"),
        ({"spoil": np.fliplr}, "the picture is mirrored"),
        ({"spoil": np.flipud}, "the picture is flipped"),
        ({"spoil": np.flip}, "the picture is upside down"),
        ({"camera_turn": (0, 0, math.radians(15))}, "the camera has moved: the picture is turned by about 15°"),
        ({"camera_zoom": 0.8}, "the field of view has changed: things show about 0.8 times"),
        ({"camera_zoom": 1.33}, "the field of view has changed: things show about 1.3 times"),
        ({"spoil": lambda frame: cv2.resize(frame[:, 32:-32], FRAME)}, "the aspect ratio has changed"),
    ],
)
def test_a_spoilt_picture_is_named_wherever_the_arm_stands(scene, changes, verdict):
    for seed, joints in enumerate((START, HOME)):
        picture = look(joints, seed, **changes)
        assert scene.picture_problem(*picture).startswith(verdict)
        assert scene.problem([picture]).startswith(verdict)  # as a dry run asks


def test_sound_pictures_raise_no_alarm(scene):
    rng = np.random.default_rng(0)
    for seed in range(40):
        joints = HOME if seed % 2 else Task(CELL).draw(rng).joints
        assert scene.picture_problem(*look(joints, seed, camera_shift=0.005, camera_zoom=1.02)) is None
    assert scene.picture_problem(*look(START + (math.pi, 0, 0, 0, 0, 0), 0, cube=AWAY)) is None


def test_further_looks_tell_a_small_zoom_a_turned_tripod_and_a_lost_cube_apart(scene):
    assert scene.problem(looks(scene, 0)) is None
    assert scene.problem(looks(scene, 0, camera_zoom=1.1)).startswith("the field of view has changed")
    assert scene.problem(looks(scene, 0, camera_turn=(0, math.radians(4), 0))).startswith("the camera has moved")
    assert scene.problem(looks(scene, 0, cube=AWAY)) == LOST_CUBE


def test_a_mirrored_picture_of_a_faint_arm_does_not_pass_by_one_lucky_look(scene, monkeypatch):
    def verdict(*misses):
        sights = iter(misses)
        monkeypatch.setattr(scene, "_by_eye", lambda *_: (next(sights), True))
        return scene.problem(looks(scene, 0))

    assert verdict(9.7, 1.9, 19.6, 8.4) is None  # the edges vouch for it
    monkeypatch.setattr(Framings, "matches", lambda *_: np.zeros(len(RIGHT + WRONG)))
    assert "mirrored" in verdict(9.7, 1.9, 19.6, 8.4)
    assert verdict(9.7, 1.9, 0.3, 8.4) is None


def test_nothing_moves_on_a_black_picture(tmp_path):
    with Rig(*CORE, "episode_manager", "policy", results=str(tmp_path / "trials"), exposure=0.02) as rig:
        rig.arm()
        before = rig.report()
        rig.go()
        assert rig.halted(TIMEOUT).startswith("the picture is black")
        after = rig.report()
    assert after["joints"] == pytest.approx(before["joints"], abs=1e-3)
    assert after["fingers_moved_at"] == before["fingers_moved_at"]


def test_a_frame_is_mirrored_about_its_own_middle_and_not_the_crops():
    cell = Cell(camera=Camera(fov_deg=55, crop=Crop(center=(0.1, -0.05), size=0.8)))
    assert wrong_framing(Framings(cell).matches(*look(START, 0, cell=cell))) is None
    assert "mirrored" in wrong_framing(Framings(cell).matches(*look(START, 0, np.fliplr, cell)))


def test_the_benchs_photo_tells_when_the_arm_is_out_of_view_and_a_stale_one_does_no_harm():
    cell = Cell(camera=Camera(crop=Crop(center=(-0.25, 0), size=0.5)))
    joints = START + (math.pi, 0, 0, 0, 0, 0)
    grain = {"cell": cell, "table_grain": 0.2}
    photo = base64.b64encode(look(joints, 0, cube=AWAY, **grain)[0].tobytes()).decode()
    framings = Framings(cell.model_copy(update={"bench_photo": photo}))
    assert "flipped" in wrong_framing(framings.matches(*look(joints, 0, np.flipud, **grain)))
    assert not any(wrong_framing(framings.matches(*look(START, seed, **grain))) for seed in range(8))
