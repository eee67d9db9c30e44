"""Saves the first scored episodes as a GIF: the camera's frame, the observation and the Q-values."""

import io
from pathlib import Path

import sensor_msgs.msg
from PIL import Image, ImageDraw
from rclpy.qos import qos_profile_sensor_data

from mico_dqn_agent.system.files import write_atomically
from mico_interfaces.msg import Decision, TimeStep
from mico_nodes.dashboard import TEXT, q_chart
from mico_nodes.encodings import decode
from mico_nodes.messages import observation_array
from mico_nodes.node import LATCHED, Node

HEIGHT = 240  # px
CHART_WIDTH = 150  # px
STRIDE = 2
FRAME_MS = 60
LAST_FRAME_MS = 900


class Recorder(Node):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._path = Path(self.parameter("animation", "The GIF to write on exit"))
        self._max_frames = self.parameter("max_frames", "Later frames are left out")
        self._actions = self.task.action_spec("discrete")
        self._pictures: list[tuple[Image.Image, int]] = []
        self._frame: sensor_msgs.msg.Image | None = None
        self._decision = Decision()
        remember = lambda name: lambda message: setattr(self, name, message)  # noqa: E731
        self.create_subscription(sensor_msgs.msg.Image, "camera/image_raw", remember("_frame"), qos_profile_sensor_data)
        self.create_subscription(Decision, "decision", remember("_decision"), 1)
        self.create_subscription(TimeStep, "time_step", self._on_time_step, LATCHED)

    def _on_time_step(self, step: TimeStep) -> None:
        last = step.terminated or step.truncated
        if (
            self._frame is None
            or not step.scored
            or len(self._pictures) >= self._max_frames
            or (step.step % STRIDE and not last)
        ):
            return
        frame = Image.fromarray(decode(self._frame)).convert("RGB")
        frame = frame.resize((round(frame.width * HEIGHT / frame.height), HEIGHT))
        picture = Image.new("RGB", (frame.width + CHART_WIDTH * (self.task.default_actions == "discrete"), HEIGHT))
        picture.paste(frame)
        picture.paste(Image.fromarray(observation_array(step.image)), (4, HEIGHT - step.image.height - 4))
        picture.paste(q_chart(self._decision, self._actions, CHART_WIDTH, HEIGHT), (frame.width, 0))
        caption = f"step {step.step}" + ": done" * step.terminated
        ImageDraw.Draw(picture).text((6, 4), caption, TEXT, stroke_width=1, stroke_fill="black")
        self._pictures.append((picture, LAST_FRAME_MS if last else FRAME_MS))

    def work(self) -> None:
        try:
            super().work()
        finally:
            self.drain(0.0)
            if self._pictures:
                self._save()

    def _save(self) -> None:
        palette = self._pictures[len(self._pictures) // 2][0].quantize(128)
        first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture, _ in self._pictures)
        content = io.BytesIO()
        first.save(content, "GIF", save_all=True, append_images=rest, duration=[ms for _, ms in self._pictures], loop=0)
        write_atomically(self._path, content.getvalue())
