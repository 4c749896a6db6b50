"""Other priors, model recovery and exact cross-validation."""
