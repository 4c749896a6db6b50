"""Drawing from a posterior, and summarising the draws."""
