from setuptools import find_packages, setup

setup(
    name="mico_real_bringup",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mico_real_bringup"]),
        ("share/mico_real_bringup", ["package.xml"]),
    ],
    entry_points={"mico.commands": ["calibrate = mico_real_bringup.calibrate_command"]},
)
