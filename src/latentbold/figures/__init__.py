"""Figures, drawn from result tables; nothing here computes a statistic."""
