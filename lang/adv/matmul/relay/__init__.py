"""How a Matmul call reaches the cube: directly on a cube core, or as a request from a vector core.

Each core has one link, which all of its Matmul objects share. `link.py` has what an object can ask of it,
`vector_side.py` and `cube_side.py` have the two ends, and `queues.py` has the requests that lie between them.
"""

from __future__ import annotations

from typing import Any

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import (
    CoreKind,
)
from ascemu.lang.adv.matmul.relay.cube_side import CubeLink
from ascemu.lang.adv.matmul.relay.link import MatmulLink
from ascemu.lang.adv.matmul.relay.vector_side import VectorLink
from ascemu.lang.calling.cube_only import CubeOnly
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import GlobalAddress


class _OwnLink:
    link: MatmulLink | None = None


def link_for(pipe: Any, workspace: GlobalAddress | None, registering: bool = False, dual: bool = False) -> MatmulLink:
    """The running core's link, which all of its Matmul objects share."""
    block, _ = here()
    state = block.state(_OwnLink)
    if pipe is not None and not hasattr(pipe, "init_buffer"):
        raise TypeError(f"Matmul takes its buffers from a TPipe, not from {pipe!r}")
    if workspace is not None and not isinstance(workspace, GlobalAddress):
        raise TypeError(f"the system workspace is a GlobalAddress, not {workspace!r}")
    if state.link is None:
        mixed = len(block.group) > 1 and (dual or not block.state(CubeOnly).is_set)
        if block.core.kind is CoreKind.CUBE:
            state.link = CubeLink(block, serves=mixed and registering and not dual, dual=mixed and dual)
        elif not block.run.kernel_type.cube_cores:
            message = f"Matmul needs a cube core, and a launch of type {block.run.kernel_type.name} has none"
            raise Fault("bad-argument", message, "launch it as a mixed or a cube-only kernel")
        elif not mixed:
            state.link = MatmulLink(block)
        elif registering:
            state.link = VectorLink(block, workspace)
        else:
            raise Fault("bad-argument", "this Matmul object is not registered", "call register_matmul first")
    return state.link
