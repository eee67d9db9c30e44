"""Colour frames, checked against Pillow and NumPy."""

import numpy as np
import pytest
from PIL import Image

from mico_env.cell import Camera, Crop
from mico_env.vision.observation import observe

SIZE = 64


def noise(height, width, channels):
    return np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)


@pytest.mark.parametrize("shape", [(480, 640, 3), (1080, 1920, 4), (333, 201, 3), (97, 97, 3)])
@pytest.mark.parametrize("camera", [Camera(), Camera(crop=Crop(center=(0.1, -0.07), size=0.7)), Camera(k1=-0.2)])
def test_a_colour_frame_is_observed_as_pillows_grey_of_it(shape, camera):
    frame = noise(*shape)
    expected = observe(np.asarray(Image.fromarray(frame).convert("L")), camera).astype(int)
    assert np.abs(observe(frame, camera) - expected).max() <= 1


def test_each_pixel_is_the_rounded_mean_of_its_area():
    frame = noise(512, 640, 3)
    means = (frame[:, 64:576] @ (0.299, 0.587, 0.114)).reshape(SIZE, 8, SIZE, 8).mean(axis=(1, 3))
    assert np.abs(observe(frame, Camera()) - means).max() < 0.501


def test_a_view_is_read_like_its_copy_and_stays_writable():
    frame = noise(480, 640, 3)
    assert (observe(frame[::-1, :, ::-1], Camera()) == observe(frame[::-1, :, ::-1].copy(), Camera())).all()
    assert observe(frame, Camera()).flags.writeable and frame.flags.writeable
