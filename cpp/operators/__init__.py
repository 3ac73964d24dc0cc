"""Operator projects: a definition, a tiling function and a kernel, built and run together."""
