"""The standard network's arithmetic, and policy files."""
