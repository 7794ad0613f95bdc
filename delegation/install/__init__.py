"""Put ourselves into other programs' settings, and take ourselves out again."""
