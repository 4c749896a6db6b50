"""The report: each stage turns its result tables into sections."""
