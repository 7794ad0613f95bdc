"""Clean copies of the user's repository, and the way back into it."""
