"""Rules, the engine, and its Gymnasium and PettingZoo faces."""
