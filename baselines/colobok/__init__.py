"""Players of the Colobok maze."""
