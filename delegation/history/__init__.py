"""The DuckDB store. It is the user's data and outlives the logs."""
