"""Wraps a step and a cross-validated model in a pipeline."""
