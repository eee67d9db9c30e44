"""The cell, the tasks and the Robox simulator. Importing this registers the Gymnasium environments."""

import gymnasium

from mico_env.tasks import CLASSES

for _task, _name in CLASSES.items():
    gymnasium.register(
        f"Mico/{_name}-v0",
        entry_point="mico_env.single:single_env",
        vector_entry_point="mico_env.environment:Environment",
        kwargs={"task": _task},
    )
