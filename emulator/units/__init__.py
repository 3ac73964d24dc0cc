"""The parts of a core that stand between an instruction and its effect: the port to GM and the unit flag."""
