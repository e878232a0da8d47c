"""Checks against large installs, which `make test-integrations` makes."""
