"""Checks records against JSON Schemas."""
