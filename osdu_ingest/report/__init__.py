"""What a load tells its user, in every format."""
