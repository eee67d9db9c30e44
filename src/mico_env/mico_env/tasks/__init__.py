"""The tasks. The file `planar_reach.py` holds the class `PlanarReach`, which is the task `planar-reach`."""

import pkgutil

CLASSES = {file.name.replace("_", "-"): file.name.title().replace("_", "") for file in pkgutil.iter_modules(__path__)}
