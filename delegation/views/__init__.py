"""Records in; terminal text, JSON, HTML, Markdown and CSV out. Text from logs stays text."""
