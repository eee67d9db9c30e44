from setuptools import find_packages, setup

setup(
    name="mico_nodes",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mico_nodes"]),
        ("share/mico_nodes", ["package.xml"]),
    ],
    package_data={"": ["parameters.yaml", "loopback.xml"]},
    entry_points={
        "console_scripts": ["node = mico_nodes.start:main"],
        "mico.commands": ["localhost = mico_nodes.localhost_command"],
    },
)
