"""What to change in a kernel, and the cycles that each change should save."""

from ascemu.tools.advice.advisers import advise
from ascemu.tools.advice.study import Study
from ascemu.tools.record import Advice

__all__ = ["Advice", "Study", "advise"]
