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
        "console_scripts": [
            "camera = mico_nodes.camera:main",
            "episode_manager = mico_nodes.episode_manager:main",
            "joint_step_server = mico_nodes.joint_step_server:main",
            "learner = mico_nodes.learner:main",
            "policy = mico_nodes.policy:main",
            "recorder = mico_nodes.recorder:main",
            "visualizer = mico_nodes.visualizer:main",
        ],
        "mico.commands": ["localhost = mico_nodes.localhost_command"],
    },
)
