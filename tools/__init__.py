"""The command, the pytest plugin, reports and exports."""
