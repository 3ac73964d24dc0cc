"""Synchronisation between cores: their flags, and polling of GM. That within a core is in `state/ordering.py`."""
