"""The bytes that blocks move and the arithmetic that they do."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from ascemu.emulator.hardware.architecture import GM, S
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.trace import BlockTrace


def instructions(blocks: Iterable[BlockTrace]) -> Iterator[tuple[Instruction, int]]:
    """Each instruction of each block's pipes, with the number of times that it ran."""
    for block in blocks:
        codes, counts = np.unique(block.rows["code"], return_counts=True)
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            instruction = block.operations[code].instruction
            if instruction is not None and instruction.pipe != S:
                yield instruction, count


def moved_bytes(blocks: Iterable[BlockTrace]) -> Counter[tuple[int, int]]:
    """The bytes that went from one memory to another, by (source, destination). GM's side counts where it has one."""
    totals: Counter[tuple[int, int]] = Counter()
    for instruction, count in instructions(blocks):
        source = next((operand for operand in instruction.operands if not operand.writes), None)
        target = next((operand for operand in instruction.operands if operand.writes), None)
        if source and target and source.space != target.space and not instruction.flops:
            totals[source.space, target.space] += count * (source if source.space == GM else target).size_bytes
    return totals


def gm_bytes(blocks: Iterable[BlockTrace]) -> int:
    return sum(count * one.operands[one.gm].size_bytes for one, count in instructions(blocks) if one.gm >= 0)
