"""The device: chips, memories, instructions, cores and pipes, queues, streams, timing, checks and the trace."""
