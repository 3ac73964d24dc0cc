"""Calls that run on a cube core."""

__all__: list[str] = []
