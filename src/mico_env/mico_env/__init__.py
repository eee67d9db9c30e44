"""The cell, the tasks and the Robox simulator. Importing this registers the Gymnasium environments."""

import gymnasium

gymnasium.register(
    "Mico/Lift-v0",
    entry_point="mico_env.lift_env:LiftEnv",
    vector_entry_point="mico_env.lift_env:LiftVectorEnv",
)
