"""Every question, in SQL, answered with typed records."""
