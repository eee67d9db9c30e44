from glob import glob

from setuptools import find_packages, setup

setup(
    name="mico_real_bringup",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mico_real_bringup"]),
        ("share/mico_real_bringup", ["package.xml"]),
        ("share/mico_real_bringup/launch", glob("launch/*.py")),
    ],
    entry_points={
        "console_scripts": [
            "bridge = mico_real_bringup.bridge.node:main",
            "calibration_recorder = mico_real_bringup.calibration.recorder:main",
            "console = mico_real_bringup.console:main",
            "episode_manager = mico_real_bringup.trials.node:main",
            "mock_driver = mico_real_bringup.mock.node:main",
        ],
        "mico.backends": ["mock = mico_real_bringup.rehearsal"],
        "mico.commands": [
            "calibrate = mico_real_bringup.calibrate_command",
            "operate = mico_real_bringup.operate_command",
        ],
    },
)
