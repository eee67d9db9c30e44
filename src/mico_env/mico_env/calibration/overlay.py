"""The picture by which a person checks a fit."""

import io

import numpy as np
from PIL import Image, ImageDraw

from mico_description.vectors import Array
from mico_env.calibration.fit import Fit
from mico_env.calibration.recording import Recording
from mico_env.calibration.view import Size, rays_through
from mico_env.cell import Cell
from mico_env.robox.backdrop import read_photo
from mico_env.vision.pinhole import observation_pinhole

COLUMNS = 3
ROWS = 2
TILE_HEIGHT = 360
AGREES = "#30e060"
DISAGREES = "#ff4040"
AREA = "#ffd020"
CROP = "#30c0ff"


def _loop(corners: Array) -> Array:
    """Points along a polygon's sides, which a lens bends."""
    return np.linspace(corners, np.roll(corners, -1, axis=0), 16, axis=1).reshape(-1, corners.shape[1])


def _tile(recording: Recording, fit: Fit, index: int, loops: dict[str, Array], size: Size) -> Image.Image:
    frame = recording.frames[index, :, :: -1 if fit.is_mirrored else 1]
    tile = Image.fromarray(frame).resize(size).convert("RGB")
    draw = ImageDraw.Draw(tile)
    here = fit.edges.outline.frames == index
    for (x, y), agrees in zip(fit.view.pixels(fit.edges.outline.points[here], size), fit.agrees[here], strict=True):
        draw.rectangle((x - 1, y - 1, x, y), AGREES if agrees else DISAGREES)
    for colour, points in loops.items():
        pixels = fit.view.pixels(points, size)
        if (np.abs(pixels) < 10 * max(size)).all():  # not behind the camera
            draw.line(pixels.ravel().tolist(), colour, 2)
    draw.text((6, 4), recording.names[index], "white", stroke_width=2, stroke_fill="black")
    return tile


def overlay(recording: Recording, fit: Fit, cell: Cell, is_calibrated: bool) -> bytes:
    """A PNG of frames from the worst fitted to the best, under the model's outline and the cube's area.

    A calibrated cell adds its crop, and its photo of the bench as the last tile.
    """
    size = (round(TILE_HEIGHT * recording.size[0] / recording.size[1]), TILE_HEIGHT)
    loops = {AREA: _loop(cell.area_corners[[0, 1, 3, 2]])}
    last = []
    if is_calibrated:
        pinhole = observation_pinhole(cell.camera)
        square = cell.camera.image.size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        loops[CROP] = pinhole.pose[:, 3] + rays_through(pinhole, _loop(square))
        last = [Image.fromarray(255 * read_photo(cell)).resize((min(size),) * 2, Image.Resampling.NEAREST)]
    shown = fit.frame_agreement.argsort()[
        np.linspace(0, len(recording.frames) - 1, COLUMNS * ROWS - len(last)).astype(int)
    ]
    sheet = Image.new("RGB", (COLUMNS * size[0], ROWS * size[1]))
    content = io.BytesIO()
    for place, tile in enumerate([_tile(recording, fit, index, loops, size) for index in shown] + last):
        sheet.paste(tile.convert("RGB"), (place % COLUMNS * size[0], place // COLUMNS * size[1]))
    sheet.save(content, "PNG")
    return content.getvalue()
