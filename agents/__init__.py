"""Networks, training and run folders: the only part of plygym that imports torch."""
