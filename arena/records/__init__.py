"""Games as data: their files, and data sets."""
