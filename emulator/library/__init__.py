"""What the vendor's library does in software on a block: its queues, and its barriers through words of GM."""
