"""Hand-written algorithms. Each sees observations and masks, and nothing else."""
