"""Finds other nodes that are set up to move the arm."""

from typing import Any

from mico_nodes.node import Node

COMMAND_TOPICS = (
    "in/joint_velocity",
    "in/joint_torque",
    "in/cartesian_force",
    "in/cartesian_velocity",
    "in/cartesian_velocity_with_fingers",
    "in/cartesian_velocity_with_finger_velocity",
    "trajectory_controller/command",
)
ACTIONS = ("finger_positions", "joint_angles", "tool_pose")
TRAJECTORY_TOPICS = ("arm_controller/joint_trajectory", "gripper_controller/joint_trajectory")


def second_commander(node: Node, driver: str, feedback_topic: str) -> str | None:
    """A reason to refuse motion, if there is one. `driver` is the absolute prefix of the driver's names."""

    def names(endpoints: list[Any]) -> list[str]:
        return [f"{end.node_namespace.rstrip('/')}/{end.node_name}" for end in endpoints]

    # The driver publishes to its own velocity topic, for its trajectory controller.
    expected = names(node.get_publishers_info_by_topic(feedback_topic))
    if len(expected) > 1:
        return f"two drivers publish {feedback_topic}"
    expected.append(node.get_fully_qualified_name())
    users = {name: node.get_publishers_info_by_topic(f"{driver}/{name}") for name in COMMAND_TOPICS}
    users |= {name: node.get_subscriptions_info_by_topic(f"{driver}/{name}/_action/status") for name in ACTIONS}
    for name, endpoints in users.items():
        found = names(endpoints)
        for other in (user for user in found if found.count(user) > expected.count(user)):
            return f"a second commander, {other}, uses {driver}/{name}: stop it"
    for topic in map(node.resolve_topic_name, TRAJECTORY_TOPICS):
        if len(found := names(node.get_publishers_info_by_topic(topic))) > 1:
            return f"a second commander publishes {topic} ({', '.join(found)}): stop it"
    return None
