"""Choice models: from trials to Stan and back."""
