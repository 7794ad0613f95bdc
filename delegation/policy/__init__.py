"""Roles, exclusions and the verdict. Pure, and standard library only."""
