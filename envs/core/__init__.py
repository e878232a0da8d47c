"""What every game and env stands on. Nothing here knows a game by name."""
