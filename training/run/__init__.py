"""A run from start to end: the loop, the folder, the log and the saves."""
