"""Reads preprocessed Ascend C, and turns it into standard C++."""
