"""Standard error: its width, its alphabet and its colours."""

import shutil
import sys
from collections.abc import Iterable
from typing import Final

from ascemu.tools.views.timeline import ASCII, BLOCKS, Glyphs

_STYLES: Final = {
    r"^error:.*?:": "bold red",
    r"^warning:.*?:": "bold yellow",
    r"^note:.*?:": "bold blue",
    r"^  repair:": "green",
    r"^ascemu:.*": "bold",
    r"^advice:.*?:": "bold cyan",
    r"(?<=MTE[12] \|).*(?=\|$)": "cyan",
    r"(?<=[VM]    \|).*(?=\|$)": "green",
    r"(?<=(MTE3|FIX ) \|).*(?=\|$)": "magenta",
}


def width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 160)


def glyphs() -> Glyphs:
    return BLOCKS if (sys.stderr.encoding or "").lower().startswith("utf") else ASCII


def show(lines: Iterable[str]) -> None:
    """Prints lines as they are, in colour on a terminal."""
    text = "\n".join(lines)
    if not sys.stderr.isatty():
        print(text, file=sys.stderr)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in _STYLES.items():
        styled.highlight_regex(f"(?m){pattern}", style)
    Console(stderr=True).print(styled, soft_wrap=True)
