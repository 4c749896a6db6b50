"""What a model is: its file, its parameters, and the trials that it explains."""
