"""What only saves time: read positions, the snapshot and stored answers."""
