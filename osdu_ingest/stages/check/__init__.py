"""Checks the records against each other and against the platform."""
