"""Whether an instruction's tensors are the right kind, alive, aligned and large enough."""

from collections.abc import Sequence

from ascemu.emulator.checks import watches
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import GM, SPACE_NAMES, UB
from ascemu.emulator.isa import banks
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.cells import Cell
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.memory.tensor import FREED, QUEUED, UNBOUND, Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding


def bind(block: BlockState, instruction: Instruction, site: int, tensors: Sequence[Tensor]) -> Binding | None:
    """Lays an instruction onto the block's core. None if it is the other kind of core's work."""
    core, name, machine = block.core, instruction.name, block.machine
    memories = core.memories
    is_here = core.has_pipe[instruction.pipe]
    for index, operand in enumerate(instruction.operands):
        tensor = tensors[index]
        require_bound(name, tensor)
        if tensor.buffer.space != operand.space:
            raise Fault(
                "bad-argument",
                f"{name} needs a tensor in {SPACE_NAMES[operand.space]}, "
                f"but {name_of(block, tensor)} is in {SPACE_NAMES[tensor.space]}",
            )
        if operand.space != GM and operand.space not in memories:
            is_here = False
    if not is_here:
        skipped(block, name, site)
        return None
    cells: list[Cell | None] = []
    addresses = []
    guards = block.registers.watches
    for index, operand in enumerate(instruction.operands):
        tensor = tensors[index]
        if operand.space == GM:
            cells.append(None)
            addresses.append(0)
            continue
        memory = memories[operand.space]
        if tensor.address < 0 or tensor.address + operand.end > memory.size:
            require_inside_memory(block, name, operand, tensor)
        if guards:
            watches.check(block, name, instruction.pipe, operand, tensor.address)
        cells.append(memory.cell(operand, tensor.address, instruction.pipe))
        addresses.append(tensor.address)
    places, cost = tuple(addresses), instruction.cost
    key = instruction, banks.pattern(places, cost.blocks, cost.repeats) if type(cost) is VectorCost else places
    timing = machine.timings.get(key)
    if timing is None:
        timing = machine.timings[key] = tuple(cost.timing(block.chip, instruction, places))
    return Binding(instruction, machine.operations.code((instruction, places)), timing, cells)


def skipped(block: BlockState, name: str, site: int) -> None:
    """Both kinds of core run a mixed kernel's source and skip each other's work. Elsewhere that is a surprise."""
    kernel_type = block.run.kernel_type
    if not (kernel_type.cube_cores and kernel_type.vector_cores):
        kind = block.core.kind.name.lower()
        message = f"{name} does nothing: a {kind} core cannot run it, and this {kernel_type.name} launch has no other"
        block.report("bad-argument", WARNING, (site,), Detail(message, "launch the kernel with a mixed kernel type"))


def name_of(block: BlockState, tensor: Tensor) -> str:
    return block.run.name_of(tensor.buffer) if isinstance(tensor.buffer, Allocation) else tensor.describe()


def require_bound(name: str, tensor: Tensor) -> None:
    if tensor.buffer.state == UNBOUND:
        raise Fault(
            "bad-argument",
            f"{name} is given a tensor that points nowhere",
            "call SetGlobalBuffer on a GlobalTensor, with a pointer that is not null (an optional argument that is "
            "left out is null), and take a LocalTensor from a queue, a TBuf or an address",
            [tensor.root],
        )


def require_inside_memory(block: BlockState, name: str, operand: Operand, tensor: Tensor) -> None:
    start, end = tensor.address + operand.start, tensor.address + operand.end
    capacity = block.chip.capacity(operand.space)
    if tensor.address < 0 or end > capacity:
        memory = SPACE_NAMES[operand.space]
        raise Fault(
            "capacity" if end - start > capacity else "out-of-bounds",
            f"{name} {_verb(operand)} bytes [{start}, {end}) of {memory} through {tensor.describe()}, but {memory} "
            f"holds {capacity}. The core faults.{memory_map(block, operand.space)}",
            "use a smaller tile",
        )


def memory_map(block: BlockState, space: int) -> str:
    """The buffers that the block has made in one memory, a line each."""
    rows = sorted((start, end, site) for (where, start, end), site in block.trace.buffers.items() if where == space)
    lines = [f"\n    [{start}, {end}) {end - start} bytes, {_made(site)}" for start, end, site in rows[:16]]
    more = f"\n    and {len(rows) - 16} more" if len(rows) > 16 else ""
    return f" {SPACE_NAMES[space]} so far:{''.join(lines)}{more}" if rows else ""


def _made(site: int) -> str:
    place = sites.location(site)
    return f"{place}: {place.text}" + (f" ({place.route.strip()})" if place.route else "")


def _verb(operand: Operand) -> str:
    return "writes" if operand.writes else "reads"


def inspect(block: BlockState, binding: Binding, site: int, tensors: Sequence[Tensor]) -> None:
    """Reports all that is wrong with the tensors of one instruction."""
    for operand, tensor in zip(binding.instruction.operands, tensors, strict=True):
        inspect_tensor(block, binding.instruction.name, operand, tensor, site)


def inspect_tensor(block: BlockState, name: str, operand: Operand, tensor: Tensor, site: int) -> None:
    require_bound(name, tensor)
    buffer = tensor.buffer

    def act() -> str:
        return f"{name} in {block} {_verb(operand)} {name_of(block, tensor)}"

    if buffer.state == FREED:
        block.report(
            "use-after-free",
            ERROR,
            (site, buffer.changed_at),
            lambda: Detail(
                f"{act()}, which was freed at {sites.location(buffer.changed_at)}", "free it after this use"
            ),
        )
    elif buffer.state == QUEUED:
        block.report(
            "queue-misuse",
            WARNING,
            (site, buffer.changed_at),
            lambda: Detail(f"{act()} while it is in its queue, where no flag guards it", "use it after DeQue"),
        )
    if tensor.address % operand.alignment:
        block.report(
            "misaligned",
            ERROR,
            (site, tensor.site) if tensor.site != site else (site,),
            lambda: Detail(
                f"{act()} at address {tensor.address} of {SPACE_NAMES[operand.space]}, which is "
                f"{tensor.address % operand.alignment} modulo {operand.alignment}; "
                f"the view was made at {sites.location(tensor.site)}",
                f"start it at a multiple of {operand.alignment} bytes",
            ),
        )
    if tensor.room < operand.end:
        if isinstance(buffer, Allocation):
            _outside_allocation(block, name, operand, tensor, buffer, site)
        else:
            _outside_tensor(block, name, operand, tensor, site)


def _outside_allocation(
    block: BlockState, name: str, operand: Operand, tensor: Tensor, allocation: Allocation, site: int
) -> None:
    start, end = (tensor.address - allocation.start + edge for edge in (operand.start, operand.end))
    size = allocation.size_bytes
    if start >= 0 and end <= size:
        return
    harmless = not operand.writes and start >= 0 and allocation.start + end <= allocation.padded_end

    def detail() -> Detail:
        excess = f"{-start} bytes before its start" if start < 0 else f"{end - max(size, start)} bytes past its end"
        outcome = "They lie in the allocation's padding" if harmless else "On the card they belong to something else"
        repair = "limit the last tile to the elements that exist; DataCopyPad moves any number of bytes"
        return Detail(
            f"{name} in {block} {_verb(operand)} bytes [{start}, {end}) of {block.run.name_of(allocation)}, "
            f"which has {size}: {excess}. {outcome}; here they are {'dropped' if operand.writes else 'poison'}",
            repair if start < 0 else block.run.overrun_repairs.get(allocation, repair),
        )

    block.report("out-of-bounds", WARNING if harmless else ERROR, (site,), detail)


def _outside_tensor(block: BlockState, name: str, operand: Operand, tensor: Tensor, site: int) -> None:
    """An overrun that reaches no other tensor is harmless in its own buffer, or where the cube rounds to fractals."""
    buffer, space = tensor.buffer, tensor.space
    start, end = tensor.address + operand.start, tensor.address + operand.end
    limit = tensor.end
    hit = [
        (first, last, made)
        for (where, first, last), made in block.trace.buffers.items()
        if where == space and first < end and start < last and (first >= limit or last <= buffer.start)
        if not (buffer.start <= first <= tensor.address and last <= buffer.end)  # what an empty view is cut from
    ]
    harmless = not hit and buffer.start <= start and (end <= buffer.end or space != UB)

    def detail() -> Detail:
        edge = f"starts at {buffer.start}" if start < buffer.start else f"ends at {limit}: {end - limit} bytes too many"
        neighbour = ""
        if hit:
            first, last, made = min(hit)
            called = sites.assigned_name(made) or "the buffer"
            neighbour = f". It runs into {called} at [{first}, {last}), made at {_made(made)}"
        return Detail(
            f"{name} in {block} {_verb(operand)} bytes [{start}, {end}) of {SPACE_NAMES[space]} through "
            f"{tensor.describe()}, which {edge}{neighbour}",
            "look for a negative index or offset"
            if start < buffer.start
            else f"give the tensor {end - start} bytes from this offset, or touch less",
        )

    block.report("out-of-bounds", WARNING if harmless else ERROR, (site,), detail)
