"""The nodes that a physical arm adds to mico_nodes.graph, or replaces there."""

from mico_nodes.graph import CORE, PLAYERS, Nodes
from mico_nodes.parameters import Graph
from mico_real_bringup.driver import NODE, check_mock_namespace
from mico_real_bringup.mock.faults import Faults

BRIDGE: Nodes = {"bridge": "mico_real_bringup.bridge.node:Bridge"}
MOCK_DRIVER: Nodes = {"mock_driver": "mico_real_bringup.mock.node:MockDriver"}
TRIALS = PLAYERS | {"episode_manager": "mico_real_bringup.trials.node:Trials"}
CALIBRATION: Nodes = {"calibration_recorder": "mico_real_bringup.calibration_recorder:CalibrationRecorder"}
CONSOLE: Nodes = {"console": "mico_real_bringup.console:Console"}
OPERATOR: Nodes = {"operator": "mico_real_bringup.mock.operator:Operator"}


def make_physical(graph: Graph, watched: Nodes, is_mock: bool) -> None:
    """Whatever the user's file says. The arm halts unless the step server and the `watched` nodes stay alive."""
    if is_mock:
        check_mock_namespace(graph.namespace)
    graph.nodes |= (MOCK_DRIVER if is_mock else {}) | BRIDGE | CORE | watched
    graph.settings |= {"physical": True, "ideal_lens": False, "watched": ["joint_step_server", *watched]}
    graph.settings["driver"] = NODE if is_mock else f"/{NODE}"
    graph.more_defaults = {"mock_driver": Faults().model_dump(mode="json")}
