"""A trained policy, in Python and as ONNX."""
