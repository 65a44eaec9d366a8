"""Finds how many requests a service takes at once, and how large. It makes no calls itself."""
