"""Scripts that run in a project's own Python, and so import nothing of ours."""
