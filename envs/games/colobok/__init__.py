"""The Colobok maze."""
