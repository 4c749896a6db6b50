"""What is current in a results folder: decided by content, and recorded with the results. See docs/outputs.md."""
