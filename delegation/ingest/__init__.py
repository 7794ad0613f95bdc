"""Changed logs in; rows and a snapshot out."""
