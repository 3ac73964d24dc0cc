"""The parts of a core that give instructions their effect: the port to GM and the unit flag."""
