"""The bytes that each instruction reads and writes, as arguments of its slice in the trace."""

import json
from collections.abc import Callable

from ascemu.emulator.hardware.architecture import GM, SPACE_NAMES
from ascemu.emulator.isa.instruction import Operand
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.record import LaunchRecord


class Addresses:
    """A range runs from an operand's first byte to its last, in a local memory or from the start of an allocation."""

    def __init__(self, launch: LaunchRecord) -> None:
        self._launch = launch
        self._local: dict[int, str] = {}  # by code, for the operations whose addresses are the same in every row

    def of(self, block: BlockTrace) -> Callable[[int, int, int], str]:
        """From a row's `seq`, `code` and `extra`, the JSON members `reads` and `writes`, each followed by a comma."""
        launch, fields = self._launch, ["seq", "code", "allocation", "address"]
        logged = [] if launch.gm_accesses is None else launch.gm_accesses_of(block)[fields].tolist()
        in_gm = {(seq, code): (allocation, address) for seq, code, allocation, address in logged}

        def members(seq: int, code: int, extra: int) -> str:
            if code in self._local:
                return self._local[code]
            operation = block.operations[code]
            instruction = operation.instruction
            sides: dict[str, list[str]] = {"reads": [], "writes": []}
            if operation.size_bytes:
                sides["writes" if operation.writes else "reads"].append(f"UB [{extra}, {extra + operation.size_bytes})")
            for index, operand in enumerate(instruction.operands if instruction else ()):
                if operand.space != GM:
                    _add(sides, operand, SPACE_NAMES[operand.space], operation.addresses[index])
                elif (seq, code) in in_gm:
                    allocation, address = in_gm[seq, code]
                    name, start = launch.allocations[allocation]
                    _add(sides, operand, name, address - start)
            text = "".join(f'"{side}":{json.dumps(ranges)},' for side, ranges in sides.items() if ranges)
            if not operation.size_bytes and (instruction is None or instruction.gm < 0):
                self._local[code] = text
            return text

        return members


def _add(sides: dict[str, list[str]], operand: Operand, memory: str, address: int) -> None:
    text = f"{memory} [{address + operand.start}, {address + operand.end})" + " with gaps" * (not operand.dense)
    for side, applies in (("reads", operand.reads), ("writes", operand.writes)):
        if applies:
            sides[side].append(text)
