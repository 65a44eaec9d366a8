"""Sends files in tasks of their own, ahead of saving, which sends only those that are left."""
