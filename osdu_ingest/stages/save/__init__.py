"""Writes what differs from the platform."""
