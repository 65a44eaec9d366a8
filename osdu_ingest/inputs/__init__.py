"""What a load is given: sources, their formats and triggers."""
