"""Runs and launches, drawn for people."""

__all__ = ["advice", "picture"]
