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
        "mico.backends": ["mock = mico_real_bringup.rehearsal"],
        "mico.commands": ["operate = mico_real_bringup.operate_command"],
    },
)
