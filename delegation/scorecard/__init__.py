"""A frozen, deterministic measurement of work: the card, its lock, and judging by them."""
