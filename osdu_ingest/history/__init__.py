"""What earlier loads wrote, kept for each platform and partition."""
