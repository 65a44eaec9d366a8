"""Finds how many requests a service takes at once, and how large. Pure: it sees replies and their times."""
