"""A whole study's plan, figures, provenance and report, assembled from its stages."""
