"""Time: what an instruction costs, how pipes overlap, and how cores share memory."""
