"""Documents in; terminal text, HTML, Markdown and CSV out. Text from logs stays text in each."""
