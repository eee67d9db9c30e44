"""The training loop, and its use on many cores."""
