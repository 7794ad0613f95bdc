"""The settings, and where our files go."""
