"""The sample kinds, under the authority `example`."""
