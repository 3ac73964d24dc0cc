"""A progress bar for launches that take long."""

import sys
import time
from typing import TYPE_CHECKING, Final

from ascemu.emulator.machine import Machine
from ascemu.tools.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_PATIENCE_SECONDS: Final = 1.0
_REFRESH_SECONDS: Final = 0.2


class ProgressBar:
    """One line on the terminal, drawn only while the device runs so that the program's own output is left alone."""

    def __init__(self) -> None:
        self._console: Console | None = None
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._drawn = False

    def watch(self, machine: Machine) -> None:
        if sys.stderr.isatty():
            machine.on_tick = lambda: self._tick(machine)
            machine.on_pause = self.clear

    def _tick(self, machine: Machine) -> None:
        if time.monotonic() < self._due or not machine.running:
            return
        from rich.console import Console
        from rich.progress_bar import ProgressBar as Bar
        from rich.text import Text

        self._due = time.monotonic() + _REFRESH_SECONDS
        self._console = console = self._console or Console(stderr=True)
        run = next(iter(machine.running)).run
        # Blocks that have ended show how long a block is. Until one has, the bar can only pulse.
        ended = [len(block) + block.dropped for block in run.trace if block.end > block.start]
        issued = sum(len(block) + block.dropped for block in run.trace)
        total = sum(ended) / len(ended) * run.block_count if any(ended) else None
        words = Text(f" {printable(run.name)}: {run.finished}/{run.block_count} blocks, {issued:,} instructions")
        words.truncate(max(console.width - 32, 1))
        self.clear()
        console.print(Bar(total, issued, width=30, pulse=total is None), words, end="\r", sep="")
        self._drawn = True

    def clear(self) -> None:
        if self._drawn:
            print("\r\x1b[2K", end="", file=sys.stderr, flush=True)
            self._drawn = False
