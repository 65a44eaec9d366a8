"""What passes between the stages: the load, its work folder and its measurements."""
