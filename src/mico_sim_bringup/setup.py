from glob import glob

from setuptools import find_packages, setup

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
        "mico.commands": ["run = mico_sim_bringup.run_command"],
        "mico.simulators": ["gazebo = mico_sim_bringup.stepped:in_gazebo"],
    },
)
