"""The command as a process: its exit status, signals, standard streams, output files and imports."""
