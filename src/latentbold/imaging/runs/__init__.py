"""Finding a study's runs and reading them."""
