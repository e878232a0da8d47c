"""Playing outside programs, and being one, over GTP and Piskvork."""
