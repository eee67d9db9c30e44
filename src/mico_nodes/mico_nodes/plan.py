"""What a launch file asks of its bringup's `preparing`, and the answer. Both Pythons import this."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    launch_file: str
    arguments: dict[str, str]
    given: list[str]  # the arguments that the user gave
    folder: str  # for generated files; it lasts as long as the launch

    @property
    def answer_file(self) -> Path:
        return Path(self.folder, "plan.json")

    def to_json(self) -> str:
        return json.dumps(vars(self))


@dataclass(frozen=True)
class Plan:
    namespace: str
    nodes: dict[str, str]  # see graph.py
    parameter_file: str
    description_file: str  # the URDF
    world_file: str  # Gazebo's; empty if the launch starts none
    use_sim_time: bool
    variables: dict[str, str]  # of the environment
    removed_variables: list[str]
    driver: dict[str, object] | None = None  # the arguments of launch_ros's Node, to start the arm's driver
