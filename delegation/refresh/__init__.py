"""Changed logs in; history and snapshot out."""
