"""Clients of OSDU's services."""
