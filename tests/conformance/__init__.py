"""What every game in the catalogue must do. A new game joins by its entry alone."""
