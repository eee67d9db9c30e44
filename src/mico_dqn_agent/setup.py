from setuptools import find_packages, setup

setup(
    name="mico_dqn_agent",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mico_dqn_agent"]),
        ("share/mico_dqn_agent", ["package.xml"]),
    ],
    package_data={"": ["recipes/*", "policies/*/*", "page.html", "format_1.yaml"]},
    entry_points={"console_scripts": ["mico = mico_dqn_agent.cli:command"]},
)
