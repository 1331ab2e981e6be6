"""Fixes that change the arguments of one call."""
