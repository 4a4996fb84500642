"""Finding the settings that make a test fail."""
