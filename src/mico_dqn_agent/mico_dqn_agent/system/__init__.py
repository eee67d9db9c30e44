"""What the computer gives: files, memory, signals, optional libraries and Ray."""
