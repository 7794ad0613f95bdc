"""This folder goes on the PYTHONPATH of what runs in a clean tree."""
