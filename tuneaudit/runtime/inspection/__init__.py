"""Checks of the data: copies, shared entities, target proxies and the order of time.

They look at a sample of one holdout and its training rows, fit nothing of the user's, and give
counts and column names. No value leaves this package.
"""
