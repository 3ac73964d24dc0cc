"""Streams: the tasks that they run, and the order between them and the host."""
