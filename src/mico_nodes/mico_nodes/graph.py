"""The graph's nodes, for the launch files and `mico run` alike: each one's name, and the class that `start` runs."""

from collections.abc import Mapping
from typing import Any

type Nodes = dict[str, str]

# Between any back end and whatever works the arm.
CORE: Nodes = {
    "camera": "mico_nodes.camera:Camera",
    "joint_step_server": "mico_nodes.joint_step_server:JointStepServer",
}
PLAYERS: Nodes = {
    "episode_manager": "mico_nodes.episode_manager:EpisodeManager",
    "policy": "mico_nodes.policy:PolicyNode",
}
LEARNER: Nodes = {"learner": "mico_nodes.learner:Learner"}
RECORDER: Nodes = {"recorder": "mico_nodes.recorder:Recorder"}
VISUALIZER: Nodes = {"visualizer": "mico_nodes.visualizer:Visualizer"}


def nodes_for(settings: Mapping[str, Any]) -> Nodes:
    """All but the back end's, which its bringup adds."""
    return CORE | PLAYERS | (LEARNER if settings.get("train") else {}) | (RECORDER if settings.get("animation") else {})
