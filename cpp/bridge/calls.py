"""Binds a call stack of the child's to the Python that it calls. This happens once for each stack."""

import functools
from collections.abc import Callable
from typing import Any

from ascemu.cpp.bridge import targets
from ascemu.cpp.bridge.process import CppProcess
from ascemu.cpp.bridge.wire import Shape
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import WARNING
from ascemu.lang.calling.origin import here

#: What to run, the keywords of its last arguments, its site, and a shape for each value of the reply.
#: It is a plain tuple because that is the quickest to unpack.
BoundCall = tuple[Callable[..., Any], tuple[str, ...], int, list[Shape]]


class Activity:
    """What the blocks of one launch have been seen to do, so that a launch that did nothing can be reported."""

    def __init__(self) -> None:
        #: Whether a block has printed, or issued anything but flags and barriers.
        self.has_worked = False
        #: The tiling keys that the kernel has compared its own with, and where.
        self.tested_keys: dict[int, int] = {}


def _counted_as_work(run: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that only prints has done something, though its trace is empty."""

    def printing(*arguments: Any, **keywords: Any) -> Any:
        here()[0].run.state(Activity).has_worked = True
        return run(*arguments, **keywords)

    return printing


def bind(process: CppProcess, stack: int, block: Block | None) -> BoundCall:
    """The call that a block, or with None the host, makes from a stack."""
    facts, site = process.stacks.facts(stack), process.site(stack)
    run, keywords = targets.call(facts.target)
    if block and getattr(run, "__module__", "").endswith(".debug"):
        run = _counted_as_work(run)
    if block and facts.recursion:
        message = "a kernel cannot recurse as it runs. It runs here, but would not build for a card"
        block.report("not-ascend-c", WARNING, (facts.recursion,), message)
    context = {"program": process, "site": site}
    if wanted := {name: context[name] for name in context.keys() & targets.parameters(facts.target.split()[0])}:
        run = functools.partial(run, **wanted)
    return run if block else sites.called_from(site, run), keywords, site, facts.shapes
