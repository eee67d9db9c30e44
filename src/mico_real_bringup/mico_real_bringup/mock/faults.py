"""What can be wrong with the mock, and what is unknown about the real arm. Each is a parameter of `mock_driver`."""

from typing import Literal

from pydantic import Field

from mico_env.settings import Settings
from mico_real_bringup.driver import CLOSED_TURNS, POLL_TIME, RESTART_TIME

Six = tuple[float, float, float, float, float, float]
Three = tuple[float, float, float]
ZEROS = (0.0,) * 6  # one for each joint


class Faults(Settings):
    boot_time: float = Field(0.0, ge=0, description="s more before the driver's topics appear")
    latency: float = Field(0.05, ge=0, le=1, description="s from a command to the motors")
    acceleration_deg: float = Field(500.0, gt=0, description="of a joint's motor, per second squared")
    min_speed_deg: float = Field(0.2, ge=0, description="per second: slower commands move nothing")
    resolution_deg: float = Field(0.06, gt=0, description="of the encoders")
    finger_speed: float = Field(0.8, gt=0, le=0.9, description="rad/s")
    poll_time: float = Field(POLL_TIME, ge=0, le=0.05, description="s of each status poll: its last velocity survives")
    restart_time: float = Field(RESTART_TIME, ge=0, le=1, description="s that a stalled finger goal delays feedback")

    speed_share: float = Field(1.0, ge=-2, le=3, description="of the commanded speed that the arm moves at")
    joystick_deg: Six = Field(ZEROS, description="per second: motion that no ROS node asked for, even when stopped")
    block_arm: bool = Field(False, description="the arm cannot move, and its commanded pose runs on without it")
    push: Six = Field(ZEROS, description="N m on each joint from outside")
    turns: int = Field(0, ge=-4, le=4, description="whole turns added to the endless joints' readings")
    wrap: bool = Field(True, description="those readings jump from 360° to 0°")
    mute_feedback: bool = Field(False, description="publish no feedback")
    nan_feedback: bool = Field(False, description="joint angles read NaN")
    efforts: Literal["measured", "absent", "too_few", "nan", "zero"] = Field("measured", description="in the feedback")
    finger_stops: tuple[float, float] = Field(
        (CLOSED_TURNS - 10.0,) * 2, description="turns at which each finger is blocked; on Robox the first stops both"
    )
    curl_turns: float = Field(0.0, ge=0, description="by which a motor goes on while its fingertip curls on the cube")
    slip: bool = Field(False, description="the fingers let the cube go, once, and their motors do not notice")

    fps: float = Field(15.0, gt=0, description="of the webcam, at most one frame a simulator's tick")
    camera_delay: float = Field(0.0, ge=0, le=2, description="s by which frames are later than the bench's cell says")
    encoding: Literal["rgb8", "bgr8", "mono8", "yuv422", "yuv422_yuy2"] = Field("rgb8", description="of the frames")
    reliable_camera: bool = Field(True, description="false for best effort; read only at the start")
    stamp_error: float = Field(0.0, description="s added to the frames' stamps")
    zero_stamps: bool = Field(False, description="frames are stamped zero")
    noise: float = Field(2.0, ge=0, description="grey levels")
    exposure: float = Field(1.0, ge=0, description="gain on the frames")
    freeze_camera: bool = Field(False, description="the same frame comes again and again")
    mute_camera: bool = Field(False, description="no frames come")
    look: int = Field(0, ge=0, description="Robox: the seed of the lighting and the surfaces")
    camera_shift: Three = Field((0.0,) * 3, description="Robox: m by which the tripod has moved")
    camera_turn_deg: Three = Field((0.0,) * 3, description="Robox: how it has turned")
