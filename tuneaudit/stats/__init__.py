"""Budgets, intervals and optimism estimates.

`budget`, `intervals`, `metrics` and `winners` use the standard library only, and nothing is
imported here, so that the linter can call them without numpy.
"""
