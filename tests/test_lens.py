"""The lens, checked against OpenCV's, and the photo of the bench in Robox."""

import base64

import cv2
import numpy as np
import pytest
from PIL import Image

from mico_env.cell import Camera, Cell, Crop
from mico_env.robox.backdrop import PHOTO_SHARE
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.settings import InputError
from mico_env.vision.lens import bend, distort, unbend
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import frame_pinhole, observation_pinhole, project

SIZE = 64
CROP = Crop(center=(0.15, -0.05), size=0.75)


def robox(cell, count):
    simulator, rng = Robox(cell, count), np.random.default_rng(0)
    for index in range(count):
        simulator.reset(index, np.radians(cell.start.joints_deg), np.array([*cell.area_center, 1, 0, 0, 0]), rng)
    return simulator


def centroid(image):
    y, x = np.indices(image.shape) + 0.5
    return np.array([(x * image).sum(), (y * image).sum()]) / image.sum()


@pytest.mark.parametrize("k1", [-0.25, 0.2])
def test_k1_is_opencvs(k1):
    rays = np.random.default_rng(0).uniform(-0.6, 0.6, (50, 2))
    points, still = np.column_stack([rays, np.ones(50)]), np.zeros(3)
    expected = cv2.projectPoints(points, still, still, np.eye(3), np.array([k1, 0, 0, 0]))[0][:, 0]
    np.testing.assert_allclose(bend(rays, k1), expected, atol=1e-12)
    np.testing.assert_allclose(unbend(expected, k1), rays, atol=1e-9)


@pytest.mark.parametrize("k1", [-0.25, 0.0, 0.15])
def test_a_point_is_observed_where_the_pinhole_puts_it(k1):
    camera, point = Camera(fov_deg=60, k1=k1, crop=CROP), (0.35, -0.2, 0.0)
    x, y, _ = project(frame_pinhole(camera, 640, 480), point)
    rows, columns = np.indices((480, 640)) + 0.5
    ideal = (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 100)).astype(np.uint8)
    delivered = distort(ideal, camera)
    assert (np.linalg.norm(centroid(delivered) - (x, y)) > 5) == (k1 != 0)
    expected = project(observation_pinhole(camera), point)[:2]
    np.testing.assert_allclose(centroid(observe(delivered, camera)), expected, atol=0.1)


def test_observing_undoes_the_lens():
    cell = Cell(camera=Camera(fov_deg=55, crop=CROP))
    simulator, barrel = robox(cell, 1), cell.camera.model_copy(update={"k1": -0.25})
    frame = Renderer(cell, frame_pinhole(cell.camera, 640, 480), 1, 640, 480).render(simulator.worlds, simulator.looks)
    rgb = frame[0][0, ..., None].repeat(3, axis=-1)
    expected, delivered = observe(rgb, cell.camera).astype(int), distort(rgb, barrel)
    error, uncorrected = (np.abs(observe(delivered, camera) - expected).mean() for camera in (barrel, cell.camera))
    assert error < 1 < uncorrected


def test_without_distortion_the_observation_is_the_crops_box_filter():
    frame = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)
    expected = Image.fromarray(frame).resize((SIZE, SIZE), Image.Resampling.BOX, (80, 0, 560, 480))
    np.testing.assert_array_equal(observe(frame, Camera()), expected)
    np.testing.assert_array_equal(distort(frame, Camera()), frame)


def test_a_margin_fills_a_barrels_corners():
    camera = Camera(k1=-0.25)
    assert distort(np.full((240, 320), 200, np.uint8), camera)[0, 0] == 0
    np.testing.assert_array_equal(distort(np.full((320, 400), 200, np.uint8), camera, 40), np.full((240, 320), 200))


@pytest.mark.parametrize("camera", [Camera(k1=0.3), Camera(fov_deg=100, k1=-0.4)])
def test_a_crop_that_the_lens_does_not_deliver_is_refused(camera):
    with pytest.raises(InputError, match="camera.crop reaches outside"):
        observe(np.zeros((480, 640), np.uint8), camera)


@pytest.mark.parametrize("values", [{"camera": {"k1": 3}}, {"bench_photo": "AAAA"}, {"bench_photo": "é"}])
def test_bad_values_name_their_key(values):
    with pytest.raises(InputError, match="camera.k1|bench_photo"):
        Cell.parse(values, "cell.yaml")


def test_the_photo_is_the_backdrop_in_a_share_of_episodes(tmp_path):
    photo = np.zeros((SIZE, SIZE), np.uint8)
    photo[56:60, 19:23] = 255
    plain = Cell(camera=Camera(crop=CROP))
    (tmp_path / "cell.yaml").write_text(Cell(camera=plain.camera, bench_photo=base64.b64encode(photo)).to_yaml())
    simulator = robox(plain, 300)
    simulator.worlds["object_pose"][:, 0] = 5  # out of the way
    for name, value in {"noise": 0, "camera_shift": 0, "camera_turn": (0, 0.02, 0), "camera_zoom": 1}.items():
        simulator.looks[name] = value
    without, with_photo = (
        Renderer(cell, observation_pinhole(cell.camera), 300, SIZE, SIZE).render(simulator.worlds, simulator.looks)[0]
        for cell in (plain, Cell.read(tmp_path / "cell.yaml"))
    )
    changed = with_photo[(without != with_photo).any(axis=(1, 2))]
    assert len(changed) / 300 == pytest.approx(PHOTO_SHARE, abs=0.08)
    turned = 0.02 * observation_pinhole(plain.camera).focal  # px: the photo moves with the camera's error
    np.testing.assert_allclose(centroid(changed.mean(axis=0)[50:, :30]), (21 - turned, 8), atol=0.3)
