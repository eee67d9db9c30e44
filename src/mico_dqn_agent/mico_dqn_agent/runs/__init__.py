"""The folders that users keep: runs, and trials on an arm."""
