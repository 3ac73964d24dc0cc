"""What a chip is: its pipes, memories and element types, and the numbers in its chip file."""
