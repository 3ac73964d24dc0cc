"""The command, the pytest plugin, reports and exports. The modules in `__all__` are for programs to import."""

__all__ = ["advice", "record", "sweep", "testing", "tune", "views"]
