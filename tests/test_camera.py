"""The camera node, with whatever a webcam's driver publishes."""

from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from ros_tools import Probe, node_command, started
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from mico_env.cell import Camera, Cell
from mico_env.settings import InputError
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import frame_pinhole, project
from mico_nodes.description import camera_info, description_with_camera
from mico_nodes.encodings import LAYOUTS, grey_array
from mico_nodes.messages import observation_array, seconds

WIDTH, HEIGHT = 320, 240
RGB = cv2.resize(np.random.default_rng(0).integers(20, 236, (6, 8, 3), np.uint8), (WIDTH, HEIGHT))
EXPECTED = observe(RGB, Camera()).astype(int)


def samples(encoding):
    """As sensor_msgs/image_encodings.hpp lays them out, in 8 bits."""
    order = {"8UC1": "mono", "8UC3": "bgr", "8UC4": "bgra"}.get(encoding, encoding.rstrip("168"))
    planes = dict(zip("rgb", np.moveaxis(RGB, 2, 0), strict=True), a=np.full((HEIGHT, WIDTH), 255, np.uint8))
    y, u, v = np.moveaxis(RGB @ [[0.257, -0.148, 0.439], [0.504, -0.291, -0.368], [0.098, 0.439, -0.071]], 2, 0)
    y, u, v = ((plane + offset).round().astype(np.uint8) for plane, offset in ((y, 16), (u, 128), (v, 128)))
    if order == "mono":
        return (RGB @ [0.299, 0.587, 0.114]).round().astype(np.uint8)
    if order.startswith("bayer"):
        mosaic = np.empty((HEIGHT, WIDTH), np.uint8)
        for index, colour in enumerate(order[-4:]):
            mosaic[index // 2 :: 2, index % 2 :: 2] = planes[colour][index // 2 :: 2, index % 2 :: 2]
        return mosaic
    if encoding in ("nv12", "nv21"):
        chroma = np.dstack((u, v) if encoding == "nv12" else (v, u))[::2, ::2]
        return np.vstack((y, chroma.reshape(-1, WIDTH)))
    if encoding == "nv24":
        return np.vstack((y, np.dstack((u, v)).reshape(-1, WIDTH)))
    if "y" in encoding:
        chroma = np.dstack((u, v))[:, ::2].reshape(HEIGHT, WIDTH)
        return np.dstack((chroma, y) if encoding in ("yuv422", "uyvy") else (y, chroma))
    return np.dstack([planes[colour] for colour in order])


def message(encoding, padding=0, big_endian=False):
    rows = samples(encoding)
    if encoding.endswith("16"):
        rows = (rows.astype(int) * 256 + 100).astype(">u2" if big_endian else "<u2")
    rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)))
    frame = Image(width=WIDTH, height=HEIGHT, encoding=encoding, step=rows.shape[1], is_bigendian=int(big_endian))
    frame.data.frombytes(rows.tobytes())
    return frame


def compressed(kind):
    return CompressedImage(format=kind, data=cv2.imencode(f".{kind}", RGB[..., ::-1])[1].tobytes())


def raw_mjpeg():
    data = compressed("jpg").data.tobytes().ljust(2 * WIDTH * HEIGHT, b"\0")
    return Image(width=WIDTH, height=HEIGHT, encoding="yuv422", step=2 * WIDTH, data=data)


def error_of(frame):
    return np.abs(observe(grey_array(frame), Camera()) - EXPECTED).max()


@pytest.mark.parametrize("encoding", LAYOUTS)
def test_every_encoding_gives_the_same_observation(encoding):
    assert max(error_of(message(encoding, *form)) for form in ((0, False), (12, False), (6, True))) <= 1


@pytest.mark.parametrize("frame", [compressed("jpg"), compressed("png"), raw_mjpeg()], ids=["jpg", "png", "raw_mjpeg"])
def test_so_does_a_compressed_frame(frame):
    assert error_of(frame) <= 1


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (Image(), "encoding ''"),
        (Image(width=4, height=4, encoding="32FC1", step=16, data=bytes(64)), "32FC1"),
        (Image(width=4, height=4, encoding="rgb8", step=12, data=bytes(47)), "47 bytes"),
        (Image(width=4, height=4, encoding="rgb8", step=4, data=bytes(48)), "rows of 4"),
        (Image(width=3, height=4, encoding="nv21", step=3, data=bytes(18)), "size"),
        (CompressedImage(format="h264", data=bytes(48)), "h264"),
        (CompressedImage(format="jpeg"), "jpeg"),
    ],
)
def test_a_bad_frame_is_named(frame, words):
    with pytest.raises(InputError, match=words):
        grey_array(frame)


def test_the_node_outlives_bad_frames_and_follows_a_restarted_camera():
    with Probe() as probe:
        observations, infos = (
            probe.collect(Image, "camera/observation"),
            probe.collect(CameraInfo, "camera/camera_info"),
        )
        reports = probe.collect(DiagnosticArray, "/diagnostics")

        def details():
            ours = [it for it in reports if it.status[0].name == f"{probe.namespace}/camera"]
            assert all(seconds(it.header.stamp) > 0 for it in ours)
            return {pair.key: pair.value for it in ours[-1:] for pair in it.status[0].values}

        def publish(frame, quality, until):
            publisher = probe.node.create_publisher(type(frame), "camera/image_raw", quality)
            observations.clear()
            probe.until(lambda: publisher.publish(frame) or probe.pause(0.1) or until())
            probe.node.destroy_publisher(publisher)
            probe.pause(0.3)

        short = message("rgb8")
        short.data = short.data[:-1]
        words = "--ros-args", "-r", f"__ns:={probe.namespace}", "-p", "physical:=true", "-p", "use_sim_time:=true"
        with started(*node_command("camera"), *words):
            publish(short, 5, lambda: int(details().get("skipped_frames", 0)))
            assert not observations
            for frame, quality in (
                (message("nv21"), 5),
                (message("mono16"), qos_profile_sensor_data),
                (compressed("jpg"), 5),
            ):
                publish(frame, quality, lambda: observations and infos)
                assert np.abs(observation_array(observations[-1]) - EXPECTED).max() <= 1
    assert observations[-1].header.frame_id == infos[-1].header.frame_id == "camera_optical_frame"
    assert (infos[-1].width, infos[-1].height) == (WIDTH, HEIGHT)


@pytest.mark.parametrize(
    "camera", [Camera(roll_deg=20), Camera(position=(0, -0.3, 1), look_at=(0, -0.3, 0), roll_deg=5)]
)
def test_the_optical_frame_and_the_camera_info_project_as_the_cell_does(camera):
    robot, point = ElementTree.fromstring(description_with_camera(Cell(camera=camera))), (0.07, -0.33, 0.02)
    seen = np.array(point)
    for link in ("camera_link", "camera_optical_frame"):
        origin = robot.find(f"joint/child[@link='{link}']/../origin")
        position, angles = (np.array(origin.get(name).split(), float) for name in ("xyz", "rpy"))
        seen = Rotation.from_euler("xyz", angles).inv().apply(seen - position)
    pixel = camera_info(camera, WIDTH, HEIGHT).k.reshape(3, 3) @ (seen / seen[2])
    assert pixel[:2] + 0.5 == pytest.approx(project(frame_pinhole(camera, WIDTH, HEIGHT), point)[:2])
