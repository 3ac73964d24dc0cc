"""A row for each task, as in msprof's `op_summary`, torch_npu's `kernel_details` and `OpBasicInfo.csv`."""

import re
from typing import Final

from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.tools.compare import cores
from ascemu.tools.compare.measurement import KERNEL, TASK, Measurement, Shapes, means
from ascemu.tools.compare.sheet import Sheet, SheetRow, key

DURATIONS: Final = (key("Task Duration(us)"), key("Duration(us)"))
_NAMES: Final = (key("Op Name"), key("Name"))
_OPERATORS: Final = (key("OP Type"), key("Type"))
_ENGINES: Final = (key("Task Type"), key("Accelerator Core"))
_BLOCKS: Final = (key("Block Dim"), key("Block Num"))
_MIXED_BLOCKS: Final = (key("Mix Block Dim"), key("Mix Block Num"))
_SHAPES: Final = (key("Input Shapes"), key("Output Shapes"))
_DTYPES: Final = (key("Input Data Types"), key("Output Data Types"))
_KERNEL_TYPES: Final = ("vector", "cube", "mix")  # what OpBasicInfo.csv has for a type


def has_tasks(sheet: Sheet) -> bool:
    return all(not sheet.headings.keys().isdisjoint(names) for names in (DURATIONS, _NAMES))


def launches(sheet: Sheet) -> list[Measurement]:
    duration = next(name for name in DURATIONS if name in sheet.headings)
    found = []
    for row in sheet.rows:
        name, operator = _cell(row, _NAMES), _cell(row, _OPERATORS)
        if cores.is_summary(row) and not (name and operator):  # Sum and Mean are operators too
            continue
        task_us = sheet.number(row, duration)
        if not name or task_us is None:
            raise sheet.error(row.line, f"it has no {'duration' if name else 'name'}; delete it if it is not a task")
        times = {TASK: task_us} | _core_times(sheet, row)
        found.append(Measurement(name, times, _shapes(sheet, row), None if operator in _KERNEL_TYPES else operator))
    if not found:
        raise sheet.error(0, "it has no row with times")
    return found


def _cell(row: SheetRow, names: tuple[str, ...]) -> str | None:
    return next((row.cells[name] for name in names if name in row.cells), None)


def _core_times(sheet: Sheet, row: SheetRow) -> dict[str, float]:
    """The row has a mean for each kind of core, so in a mixed kernel each counts as often as there are such cores."""
    kinds = [times for kind in (CoreKind.CUBE, CoreKind.VECTOR) if (times := cores.times_of(sheet, row, kind))]
    counts = [_cell(row, names) or "" for names in (_BLOCKS, _MIXED_BLOCKS)]
    weights = [float(match[0]) for count in counts if (match := re.match(r"[1-9]\d*", count))]
    if _cell(row, _ENGINES) == "MIX_AIV":
        weights.reverse()
    longest = [times[KERNEL] for times in kinds if KERNEL in times]
    return means(kinds, weights if len(weights) == len(kinds) else None) | ({KERNEL: max(longest)} if longest else {})


def _shapes(sheet: Sheet, row: SheetRow) -> Shapes | None:
    """They are written like "8,64;;64" with the quotes. A gap is a single number, or an input that is left out."""
    if sheet.headings.keys().isdisjoint(_SHAPES):
        return None
    tensors = []
    for name in _SHAPES:
        for text in filter(None, re.sub(r'["\s]', "", row.cells.get(name, "")).split(";")):
            if not re.fullmatch(r"-?\d+(,-?\d+)*", text):
                raise sheet.error(row.line, f"{sheet.headings[name]} has {text!r}, which is not a shape like 8,64")
            tensors.append(tuple(map(int, text.split(","))))
    dtypes = (dtype for name in _DTYPES for dtype in re.findall(r"\w+", row.cells.get(name, "").upper()))
    return Shapes(tuple(tensors), tuple(dtypes))
