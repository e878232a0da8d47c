"""A person plays or watches, in a window or a terminal."""
