"""The building blocks of compiled code, and its cache."""
