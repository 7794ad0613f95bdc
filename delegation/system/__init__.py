"""Files, locks, detached processes and Git. Nothing here knows the product."""
