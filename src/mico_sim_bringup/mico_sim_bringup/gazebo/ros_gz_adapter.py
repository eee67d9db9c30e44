"""Gives a Gazebo behind ros_gz the rest of a simulated back end: `object/place`, and the cube's pose in `world`.

It also repeats the clock once a frame. At the physics rate, `use_sim_time` would take most of a core in Python nodes.
"""

from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from ros_gz_interfaces.msg import Entity
from ros_gz_interfaces.srv import SetEntityPose
from rosgraph_msgs.msg import Clock

from mico_interfaces.srv import PlaceObject
from mico_nodes.messages import WORLD_FRAME
from mico_nodes.node import Node
from mico_sim_bringup.gazebo.names import CUBE


class RosGzAdapter(Node):
    def __init__(self) -> None:
        super().__init__("backend")
        self._poses = self.create_publisher(PoseStamped, "object/pose", 200)
        self._frame_clock = self.create_publisher(Clock, "frame_clock", 1)
        self._set_pose = self.create_client(SetEntityPose, "gazebo/set_pose", callback_group=ReentrantCallbackGroup())
        self.create_subscription(PoseStamped, "gazebo/object_pose", self._on_pose, 10)

    def work(self) -> None:
        self.wait_until(self._set_pose.service_is_ready, float("inf"), "the bridge")
        self.create_service(PlaceObject, "object/place", self._on_place)
        super().work()

    def _on_pose(self, pose: PoseStamped) -> None:
        pose.header.frame_id = WORLD_FRAME
        self._poses.publish(pose)
        self._frame_clock.publish(Clock(clock=pose.header.stamp))

    async def _on_place(self, request: Any, response: Any) -> Any:
        cube = Entity(name=CUBE, type=Entity.MODEL)
        reply = await self._set_pose.call_async(SetEntityPose.Request(entity=cube, pose=request.pose))
        response.success = reply.success
        return response
