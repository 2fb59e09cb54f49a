"""Good Little Tricks, by Brett J. Gilbert and Matthew Dunstan."""
