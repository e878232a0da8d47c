"""Networks: ours, what is added round any network, and how a run's is built and played."""
