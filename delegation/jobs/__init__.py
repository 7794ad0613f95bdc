"""Run a delegate so that it cannot hang or die unseen."""
