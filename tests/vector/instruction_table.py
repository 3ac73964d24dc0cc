"""Rewrites the generated tables of docs/reference/instructions.md."""

import re
from pathlib import Path

import ascemu.lang as asc
from ascemu.emulator.hardware.architecture import PIPE_NAMES
from ascemu.emulator.isa.vector.casts import MODES
from ascemu.emulator.isa.vector.table import INSTRUCTIONS, describe
from ascemu.host import Device
from ascemu.lang.vector._conduct import CONDUCT
from ascemu.lang.vector._forms import CALLS

PAGE = Path(__file__).parents[2] / "docs/reference/instructions.md"


def instructions():
    with Device() as device:
        rates = device.machine.chip.vector
    yield "| Ascend C | Python | Types | In place | Start-up cycles | Cycles a repeat (16-bit, 32-bit) |"
    yield "|---|---|---|---|---|---|"
    for name, unit, types, overlap in sorted(INSTRUCTIONS.values()):
        calls = ", ".join(f"`{call}`" for call, issued in CALLS.items() if issued == name.split()[0])
        rate = rates[unit]
        cycles = f"{rate.startup_cycles} | {rate.repeat_cycles_16:g}, {rate.repeat_cycles_32:g}"
        taken = "see [Cast](#cast)" if name == "Cast" else describe(types)
        yield f"| {name} | {calls} | {taken} | {overlap.value} | {cycles} |"


def conduct():
    def listed(steps):
        return ", ".join("Barrier" if a == b else f"{PIPE_NAMES[a]}_{PIPE_NAMES[b]}" for a, b in steps)

    yield "| Call | Before | Within | After | Mask left | Mask mode | Scratch |\n|---|---|---|---|---|---|---|"
    for row in CONDUCT:
        syncs = " | ".join(map(listed, (row.before, row.within, row.after)))
        yield f"| {row.calls} | {syncs} | {row.mask.value} | {row.mode.value} | {row.scratch} |"


def others():
    yield "| Ascend C | Python |\n|---|---|"
    yield from (f"| {name} | `{call}` |" for call, name in sorted(CALLS.items()) if name not in INSTRUCTIONS)


def casts():
    yield "| From | To | Modes |\n|---|---|---|"
    for (source, to), modes in MODES.items():
        names = "any" if modes == tuple(asc.RoundMode) else ", ".join(mode.name[5:] for mode in modes)
        yield f"| {source} | {to} | {names} |"


def regenerated(text):
    for table in (instructions, conduct, others, casts):
        block = "\n".join([f"<!-- {table.__name__} -->", *table(), "<!-- end -->"])
        text, count = re.subn(rf"<!-- {table.__name__} -->.*?<!-- end -->", block, text, flags=re.DOTALL)
        assert count == 1
    return text


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text()))
