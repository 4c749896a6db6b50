"""One folder per analysis. docs/architecture.md describes what each holds."""
