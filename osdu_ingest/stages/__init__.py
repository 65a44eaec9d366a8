"""One folder for each stage. state/stages.py gives their order."""
