"""The validated config, one module per stage."""
