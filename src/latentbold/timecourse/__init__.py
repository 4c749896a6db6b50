"""Whether a signal is a prediction error or only the outcome."""
