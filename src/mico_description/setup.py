from setuptools import find_packages, setup

setup(
    name="mico_description",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mico_description"]),
        ("share/mico_description", ["package.xml"]),
    ],
    package_data={"": ["arms/*"]},
)
