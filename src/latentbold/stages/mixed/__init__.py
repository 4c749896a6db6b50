"""Linear and logistic mixed models."""
