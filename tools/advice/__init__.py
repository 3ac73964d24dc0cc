"""What to change in a kernel, and the cycles that each change should save."""

from ascemu.tools.advice.advisers import advise
from ascemu.tools.advice.study import Advice, Study

__all__ = ["Advice", "Study", "advise"]
