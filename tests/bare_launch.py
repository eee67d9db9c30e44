"""Evaluates a launch file in a Python with no site-packages, and prints the processes that it would start.

python -I -S bare_launch.py FILE NAME:=VALUE...

Upstream's `launch` is in no registry, so little stand-ins take its place. test_launch.py runs the real one.
"""

import json
import os
import runpy
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

ROOT = Path(__file__).parents[1]
PREFIX = ROOT / ".pixi" / "colcon" / "install"
sys.path += [str(ROOT / "src" / name) for name in ("mico_nodes", "mico_sim_bringup", "mico_real_bringup")]
context = SimpleNamespace(argv=sys.argv[2:], launch_configurations=dict(word.split(":=", 1) for word in sys.argv[2:]))
processes = []


class Action:
    def __init__(self, *words, **options):
        self.words, self.options, self.name = words, options, words[0] if words else None

    def visit(self):
        kind, options = type(self).__name__, self.options
        if kind == "DeclareLaunchArgument":
            context.launch_configurations.setdefault(self.name, options.get("default_value"))
        elif kind == "OpaqueFunction":
            visit_all(options["function"](context))
        elif kind in ("LaunchDescription", "GroupAction"):
            visit_all(self.words[0])
        elif kind == "IncludeLaunchDescription":
            context.launch_configurations.update(options["launch_arguments"])
            visit_file(ROOT / "launch" / Path(self.words[0]).name)
        elif kind in ("Node", "ExecuteProcess"):
            files = [json.loads(Path(it).read_text()) for it in options.get("parameters", []) if isinstance(it, str)]
            name = options.get("exec_name") or options.get("executable") or options["name"]
            processes.append({"name": name, "files": files, "environment": dict(os.environ)})


def visit_all(actions):
    for action in actions or ():
        action.visit()


def visit_file(path):
    runpy.run_path(str(path))["generate_launch_description"]().visit()


for name in "launch launch.actions launch_ros launch_ros.actions launch_ros.parameter_descriptions".split():
    sys.modules[name] = ModuleType(name)
    sys.modules[name].__getattr__ = lambda kind: type(kind, (Action,), {})
sys.modules["ament_index_python"] = SimpleNamespace(
    get_package_prefix=lambda _: PREFIX, get_package_share_path=lambda package: PREFIX / "share" / package
)
try:
    visit_file(sys.argv[1])
except RuntimeError as error:
    sys.exit(str(error))
print(json.dumps(processes))
