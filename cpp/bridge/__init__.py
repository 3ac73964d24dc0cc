"""The bridge to a process that runs C++: the socket, the words that cross it, and the calls that they stand for."""
