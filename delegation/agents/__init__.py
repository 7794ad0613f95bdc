"""All that is particular to an agent: its logs, default role, program and session ids."""
