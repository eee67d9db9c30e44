from glob import glob

from setuptools import find_packages, setup

EXECUTABLES = "gazebo_backend prepare robox_backend ros_gz_adapter".split()

setup(
    name="mico_sim_bringup",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mico_sim_bringup"]),
        ("share/mico_sim_bringup", ["package.xml"]),
        ("share/mico_sim_bringup/launch", glob("launch/*.py")),
        ("share/mico_sim_bringup/config", glob("config/*")),
    ],
    entry_points={
        "console_scripts": [f"{name} = mico_sim_bringup.executables:{name}" for name in EXECUTABLES],
        "mico.commands": ["run = mico_sim_bringup.run_command"],
        "mico.simulators": ["gazebo = mico_sim_bringup.gazebo_env:GazeboVectorEnv"],
    },
)
