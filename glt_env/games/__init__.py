"""The rules of every game. Internal: the public names are those of `glt_env`."""
