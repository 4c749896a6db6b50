"""Linear and logistic mixed models from lme4-style formulas."""
