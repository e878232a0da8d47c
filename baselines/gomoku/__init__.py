"""Players of five in a row."""
