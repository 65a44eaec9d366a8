"""Tables as sources: reading their cells, and making records of their rows."""
