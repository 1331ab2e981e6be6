"""Sends a report to another tool. One module for each."""
