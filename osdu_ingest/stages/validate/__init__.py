"""Reads the sources and checks each record on its own."""
