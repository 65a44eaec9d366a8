"""Loads of dated folders, one interval at a time."""
