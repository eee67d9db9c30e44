"""Calibration, on frames that Robox renders through a known camera."""

import argparse
import math

import cv2
import numpy as np
import pytest
from conftest import ARM
from PIL import ExifTags, Image

from mico_dqn_agent.cli import calibrate as calibrate_command
from mico_env.calibration.bench import without_cube
from mico_env.calibration.calibrate import calibrate
from mico_env.calibration.crop import choose_crop
from mico_env.calibration.fit import fit_camera
from mico_env.calibration.recording import columns_of, read_recording, recording_of
from mico_env.calibration.tripod import check_stillness
from mico_env.calibration.view import FREEDOMS
from mico_env.cell import Camera, Cell, Crop, Object, Start, Table
from mico_env.feasibility import check_view, load_cell
from mico_env.robox.backdrop import read_photo
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.settings import InputError
from mico_env.task import Task
from mico_env.vision.lens import distort
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import frame_pinhole, observation_pinhole, project

SIZE = 64
FRAME, MARGIN = (320, 240), 40
CAMERA = Camera(position=(0.6, -0.75, 0.62), look_at=(0.03, -0.25, 0.2), roll_deg=4, fov_deg=52, k1=-0.2)
TRUTH = Cell(camera=CAMERA, table=Table(height=-0.02), start=Start(spread_deg=30))
LOOK = {"camera_shift": 0, "camera_turn": 0, "camera_zoom": 1, "arm": 0.1, "table_contrast": 0.5, "shadow": 0.4}
ELSEWHERE = (5.0, 5.0, 0.0)  # for a cube that is not on the bench


def render(cell, poses, cube, seed=0):
    """A frame for each pose, with one look and the exposure swinging by 20 %."""
    robox, rng, frames = Robox(cell, 1), np.random.default_rng(seed), []
    robox.reset(0, poses[0, :6], np.array([*cube, 1, 0, 0, 0]), rng)
    for name, value in LOOK.items():
        robox.looks[name] = value
    width, height = (side + 2 * MARGIN for side in FRAME)
    pinhole = frame_pinhole(cell.camera, *FRAME)._replace(center_x=width / 2, center_y=height / 2)
    renderer = Renderer(cell, pinhole, 1, width, height)
    for index, pose in enumerate(poses):
        robox.worlds["joints"], robox.worlds["fingers"], robox.worlds["ticks"] = pose[:6], pose[6], index
        robox.looks["exposure"] = 0.9 * (1 + 0.2 * math.sin(index))
        frames.append(distort(renderer.render(robox.worlds, robox.looks)[0][0], cell.camera, MARGIN))
    return np.array(frames)


def record(cell, count=12, seed=0):
    rng = np.random.default_rng(seed)
    poses = np.array([[*Task(cell).draw(rng).joints, 0.3] for _ in range(count)])
    names = [f"{index}.png" for index in range(count)]
    return recording_of(ARM, render(cell, poses, cell.area_center, seed), poses, names, FRAME)


def poses_of(recording):
    return np.column_stack((recording.episode.joints, recording.episode.fingers[:, 0]))


def altered(recording, **changes):
    values = {"frames": recording.frames, "poses": poses_of(recording)} | changes
    return recording_of(ARM, **values, names=recording.names, size=recording.size)


def save(recording, folder):
    rows = [",".join(columns_of(ARM))]
    for name, frame, pose in zip(recording.names, recording.frames, poses_of(recording), strict=True):
        Image.fromarray(frame).save(folder / name, compress_level=0)
        rows.append(",".join([name, *map(str, pose)]))
    (folder / "poses.csv").write_text("\n".join(rows) + "\n")


def run(*words):
    parser = argparse.ArgumentParser()
    calibrate_command.add_arguments(parser)
    return calibrate_command.execute(parser.parse_args(map(str, words)))


def observed_error(truth, fitted):
    """px between where a spot in each corner of the area is observed, and where the fitted cell expects it."""
    rows, columns = np.indices(FRAME[::-1]) + 0.5
    errors = []
    for corner in map(tuple, truth.area_corners):
        x, y, _ = project(frame_pinhole(truth.camera, *FRAME), corner)
        spot = (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 20)).astype(np.uint8)
        seen = observe(distort(spot, truth.camera), fitted.camera)
        center = ((np.indices(seen.shape) + 0.5) * seen).sum(axis=(1, 2))[::-1] / seen.sum()
        errors.append(math.dist(center, project(observation_pinhole(fitted.camera), corner)[:2]))
    return max(errors)


@pytest.fixture(scope="module")
def recording():
    return record(TRUTH)


@pytest.fixture(scope="module")
def fit(recording):
    return fit_camera(recording)


@pytest.fixture
def folder(recording, tmp_path):
    save(recording, tmp_path)
    return tmp_path


def test_the_command_writes_a_cell_that_sees_what_the_camera_sees(folder, capsys):
    box = "{x: [0.4, 0.5], y: [0, 0.1], z: [0, 0.3]}"
    (folder / "cell.yaml").write_text(f"object: {{mass: 0.2}}\ntable: {{height: 0.1}}\nkeep_out: [{box}]\n")
    (folder / "mine-overlay.png").write_text("kept")
    assert run("--from", folder, "--out", folder / "mine.yaml", "--table-height", -0.02) == 0
    cell = load_cell(folder / "mine.yaml")
    assert observed_error(TRUTH, cell) < 0.5
    assert math.dist(cell.camera.position, CAMERA.position) < 0.05
    assert (cell.object.mass, cell.table.height, len(cell.keep_out)) == (0.2, -0.02, 1)
    said = capsys.readouterr()
    assert said.out.startswith("Good fit") and "offset" not in said.out and said.err.startswith("Fitting the camera")
    assert (folder / "mine-overlay.png").read_text() == "kept"
    with Image.open(folder / "mine-overlay-2.png") as picture:
        assert picture.width > FRAME[0]


def test_a_camera_behind_the_arm_and_on_its_side_is_found():
    camera = Camera(position=(-0.8, 0.1, 0.7), look_at=(0, -0.2, 0.2), roll_deg=-95, fov_deg=45)
    truth = Cell(camera=camera, start=TRUTH.start)
    recording = record(truth, seed=1)
    assert observed_error(truth, calibrate(Cell(), recording, fit_camera(recording)).cell) < 1


def test_the_photo_shows_neither_the_arm_nor_the_cube(recording, fit):
    cell = calibrate(TRUTH, recording, fit).cell
    turned_away = poses_of(recording)[:1] + (math.pi, 0, 0, 0, 0, 0, 0)
    empty, busy = (
        observe(frame, cell.camera) / 255 for frame in (*render(TRUTH, turned_away, ELSEWHERE), recording.frames[0])
    )
    x, y, _ = map(int, project(observation_pinhole(cell.camera), cell.area_center))
    for place in (np.s_[y - 2 : y + 3, x - 2 : x + 3], np.s_[y - 25 : y - 15, x + 10 : x + 18]):  # cube, then arm
        assert np.abs(busy - empty)[place].mean() > 0.2
        assert np.abs(read_photo(cell) - empty)[place].mean() < 0.05


def test_a_mirrored_image_is_refused_and_leaves_only_an_overlay(recording, tmp_path):
    save(altered(recording, frames=recording.frames[..., ::-1]), tmp_path)
    with pytest.raises(InputError, match="^the image is mirrored[^\n]*$"):
        run("--from", tmp_path, "--out", tmp_path / "out.yaml")
    assert [path.name for path in tmp_path.glob("out*")] == ["out-overlay.png"]


@pytest.mark.parametrize("fault", ["late frames", "lens cap"])
def test_a_poor_fit_is_refused(recording, fault):
    frames = {
        "late frames": np.roll(recording.frames, 1, axis=0),
        "lens cap": np.zeros_like(recording.frames),
    }[fault]
    faulty = altered(recording, frames=frames)
    with pytest.raises(InputError, match="^poor fit"):
        calibrate(TRUTH, faulty, fit_camera(faulty))


@pytest.mark.parametrize(
    ("first", "bump"),
    [
        (2, {"look_at": (0.05, -0.25, 0.2)}),
        (6, {"look_at": (0.03, -0.25, 0.23)}),
        (10, {"position": (0.62, -0.73, 0.62), "look_at": (0.05, -0.23, 0.2)}),
        (11, {"look_at": (0.03, -0.25, 0.19)}),
        (11, {"roll_deg": 6}),
    ],
)
def test_a_bumped_tripod_is_refused_with_its_frames(recording, first, bump):
    bumped = TRUTH.model_copy(update={"camera": CAMERA.model_copy(update=bump)})
    frames = np.concatenate([recording.frames[:first], render(bumped, poses_of(recording)[first:], TRUTH.area_center)])
    with pytest.raises(InputError, match=f"^the camera moved between '{first - 1}.png' and '{first}.png'") as refusal:
        fit_camera(altered(recording, frames=frames))
    assert ("delete the rows before '2.png'" in str(refusal.value)) == (first == 2)


def test_a_moved_cube_is_no_bump(recording):
    frames = np.concatenate([render(TRUTH, poses_of(recording)[:6], (0.08, -0.33, 0.0)), recording.frames[6:]])
    check_stillness(altered(recording, frames=frames))


def test_a_last_frame_that_disagrees_is_refused(recording, fit):
    odd = fit._replace(frame_agreement=np.append(fit.frame_agreement[:-1], 0.1))
    with pytest.raises(InputError, match=r"out of place in 1 of 12 frames \(11.png\)"):
        calibrate(TRUTH, recording, odd)


def misread(recording, degrees):
    faulty = altered(recording, poses=poses_of(recording) + np.radians([*degrees, 0]))
    return calibrate(TRUTH, faulty, fit_camera(faulty))


def test_joint_offsets_are_named(recording):
    with pytest.raises(InputError, match=r"^joint 2 reads [45]\.\d° too high and joint 4 reads [78]\.\d° too low, so"):
        misread(recording, (0, 5, 0, -8, 0, 0))


def test_a_small_joint_offset_is_allowed_for(recording):
    calibration = misread(recording, (0, -2, 0, 0, 0, 0))
    assert observed_error(TRUTH, calibration.cell) < 0.6 and "joint 2 reads" in calibration.verdict()


def test_offsets_within_the_models_own_error_leave_the_camera_alone(recording, fit):
    turned = fit.view.moved(np.full(FREEDOMS, 0.02), np.array(CAMERA.look_at))
    offsets = fit.offsets._replace(angles=np.radians([-0.9, 0, -1.4, 1.6, 0.4]), fit=fit._replace(view=turned))
    calibration = calibrate(TRUTH, recording, fit._replace(offsets=offsets))
    assert observed_error(TRUTH, calibration.cell) < 0.5 and not calibration.misreading


@pytest.mark.parametrize(
    ("cube", "size", "cause"),
    [
        (Object(area={"x": (0.3, 0.4), "y": (-0.7, -0.6)}), FRAME, "out of view"),
        (Object(size=0.025), (88, 66), "under 3"),
        (Object(shade=0.45), FRAME, "too faint"),
    ],
)
def test_a_cube_that_the_policy_could_not_see_is_refused(recording, fit, cube, size, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(TRUTH.model_copy(update={"object": cube}), recording._replace(size=size), fit)


@pytest.mark.parametrize(("top", "side"), [(135, 135), (120, 70)])
def test_a_cube_in_the_frames_is_judged_by_its_own_shade(top, side):
    photo = np.full((SIZE, SIZE), 120, np.uint8)
    x, y, _ = map(int, project(observation_pinhole(Camera()), Cell().area_center))
    photo[y - 2 : y, x - 2 : x + 3], photo[y : y + 3, x - 2 : x + 3] = top, side
    with pytest.raises(InputError, match="too faint: the one in the frames"):
        without_cube(photo, Cell())


def test_the_crop_frames_what_the_default_cell_does():
    assert choose_crop(Cell(), (640, 480)) == Crop()
    for k1 in (-0.25, 0.0, 0.25):
        wide = Camera(fov_deg=70, k1=k1, look_at=(0.2, -0.1, 0.1))
        cell = Cell(camera=wide.model_copy(update={"crop": choose_crop(Cell(camera=wide), (1280, 720))}))
        check_view(cell)
        assert observe(np.zeros((720, 1280), np.uint8), cell.camera).shape == (SIZE, SIZE)
        seen, usual = (project(observation_pinhole(camera), cell.area_center) for camera in (cell.camera, Camera()))
        assert math.dist(seen[:2], usual[:2]) < 4


def test_an_existing_cell_is_kept(folder):
    (folder / "out.yaml").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        run("--from", folder, "--out", folder / "out.yaml")
    assert (folder / "out.yaml").read_text() == "mine"


def test_outputs_are_checked_before_the_recording_is_read(tmp_path):
    with pytest.raises(InputError, match="^/proc/out.yaml: cannot write"):  # not even root may write there
        run("--from", tmp_path, "--out", "/proc/out.yaml")
    (tmp_path / "out-overlay.png").mkdir()
    with pytest.raises(InputError, match="out-overlay.png: is a folder"):
        run("--from", tmp_path, "--out", tmp_path / "out.yaml", "--force")


def test_16_bit_and_exif_rotated_frames_read_the_same(recording, folder):
    Image.fromarray(recording.frames[0].astype(np.uint16) * 257).save(folder / "0.png")
    cv2.imwrite(folder / "1.png", np.dstack([recording.frames[1].astype(np.uint16) * 257] * 3))
    for index, (orientation, quarter_turns) in enumerate({3: 2, 6: 1, 8: -1}.items(), 2):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        Image.fromarray(np.rot90(recording.frames[index], quarter_turns)).save(folder / f"{index}.png", exif=exif)
    read = read_recording(folder, ARM)
    np.testing.assert_array_equal(read.frames, recording.frames)
    assert read.size == FRAME


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", " , ").replace("\n", "\n\n,,,\n"),
        lambda text: text.replace(",", ";").replace(".", ",").replace(",png", ".png"),
        lambda text: "Poses of the bench\n" + text.replace(",", "\t").replace("q", "Q"),
        lambda text: "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in text.splitlines()),
    ],
)
def test_poses_read_the_same_as_people_save_them(recording, folder, resave):
    (folder / "poses.csv").write_bytes(resave((folder / "poses.csv").read_text()).encode())
    read = read_recording(folder, ARM)
    np.testing.assert_array_equal(poses_of(read), poses_of(recording))
    np.testing.assert_array_equal(read.frames, recording.frames)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0.png,258,213,102,336,82,324,17", "line 14: q1: expected radians, not degrees"),
        ("0.png,4.5,3.7,1.8,5.9,1.4,5.7,6400", "line 14: finger: expected radians"),
        ("0.png,4.5,3.7,nan,5.9,1.4,5.7,0.3", "line 14: q3: expected a number"),
        ("0.png,4.5,3.7,1.8,5.9,1.4,5.7", "line 14: finger: expected a number"),
        ("0.png,4,5,3,7,1,8,5,9,1,4,5,7,0,3", "line 14: has 15 values for 8 columns"),
        ("gone.png,4.5,3.7,1.8,5.9,1.4,5.7,0.3", "line 14: image 'gone.png' is missing"),
        ("poses.csv,4.5,3.7,1.8,5.9,1.4,5.7,0.3", "cannot be read as a picture"),
        ("other.png,4.5,3.7,1.8,5.9,1.4,5.7,0.3", "is 640x480, unlike '0.png'"),
        ("huge.png,4.5,3.7,1.8,5.9,1.4,5.7,0.3", "limit of 50 megapixels"),
    ],
)
def test_a_bad_row_is_named(folder, row, message):
    for name, size in {"other.png": (640, 480), "huge.png": (10_000, 10_000)}.items():
        if row.startswith(name):
            Image.new("1", size).save(folder / name)
    with (folder / "poses.csv").open("a") as file:
        file.write(row)
    with pytest.raises(InputError, match=message):
        read_recording(folder, ARM)
