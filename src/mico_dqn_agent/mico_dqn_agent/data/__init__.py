"""What a training remembers."""
