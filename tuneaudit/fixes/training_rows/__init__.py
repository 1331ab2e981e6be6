"""Leaves a step where it is, and has it learn from the training rows alone."""
