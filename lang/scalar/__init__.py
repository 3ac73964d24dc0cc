"""Calls that run on the scalar unit: bit arithmetic, its cache, system variables and printing."""
