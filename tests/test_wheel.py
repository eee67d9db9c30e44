import json
import os
import subprocess
import sys
import zipfile

from conftest import ROOT, TINY

# As on a machine without ROS: importing any of these fails.
WITHOUT_ROS = """
import sys
sys.modules.update(dict.fromkeys(["rclpy", "mico_interfaces", "mico_nodes", "ament_index_python", "cv2", "gz"]))
import mico_env, mico_dqn_agent.cli
assert mico_env.__file__.startswith(sys.argv[1])
sys.exit(mico_dqn_agent.cli.main(sys.argv[2:]))
"""


def test_the_wheel_trains_and_scores_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)

    def mico(*words):
        command, environment = (
            [sys.executable, "-c", WITHOUT_ROS, site, *words],
            {**os.environ, "PYTHONPATH": str(site)},
        )
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE).stdout

    mico("train", "--out", "run", "--steps", "500", *TINY)
    assert json.loads(mico("eval", "run", "--episodes", "2", "--json"))["episodes"] == 2
    assert json.loads(mico("eval", "--episodes", "10", "--json"))["successes"] >= 9


def test_doctor_finds_what_this_environment_has(mico):
    result = mico("doctor")
    assert result.returncode == 0
    assert [line.split()[0] for line in result.stdout.splitlines()[1:5]] == ["ok"] * 4
