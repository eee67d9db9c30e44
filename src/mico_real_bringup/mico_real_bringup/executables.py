"""This package's executables."""

from mico_nodes.executables import executable

bridge = executable("mico_real_bringup.bridge.node")
calibration_recorder = executable("mico_real_bringup.calibration.recorder")
console = executable("mico_real_bringup.console")
episode_manager = executable("mico_real_bringup.trials.node")
mock_driver = executable("mico_real_bringup.mock.node")
prepare = executable("mico_real_bringup.preparing")
