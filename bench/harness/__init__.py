"""Starts servers and load generators, measures them, and reports the comparison."""
