"""Predictive checks: statistics of the observed data, with bands from repeated simulation."""
