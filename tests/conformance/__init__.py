"""What every built-in game must do. A new game joins by being registered."""
