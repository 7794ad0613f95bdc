"""The rate and its references, computed by DuckDB."""
