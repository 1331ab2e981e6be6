"""Moves a step to just after the split that takes its result."""
