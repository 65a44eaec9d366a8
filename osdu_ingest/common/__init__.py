"""Plumbing that knows nothing of OSDU."""
