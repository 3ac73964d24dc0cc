"""Takes one call of an operator from its tensors' descriptions to a launch."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import attrs

from ascemu import host
from ascemu.cpp.errors import OperatorError
from ascemu.cpp.operators import host_library, instances
from ascemu.cpp.operators.definition import COMMUNICATES, Column, Definition, TensorDescription, Tensors
from ascemu.cpp.operators.host_library import HostLibrary
from ascemu.cpp.operators.launching import Buffers, OperatorLaunch, TiledCall, is_empty
from ascemu.cpp.operators.project import Project
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import MAX_BLOCK_DIM

_KEYS_SHOWN = 16


def _typed(column: Column, inputs: Tensors, outputs: Tensors) -> tuple[Tensors, Tensors]:
    def side(chosen: tuple[tuple[str, str], ...], given: Tensors) -> Tensors:
        pairs = zip(chosen, given, strict=True)
        return [[attrs.evolve(t, dtype=dtype, format=layout) for t in tensors] for (dtype, layout), tensors in pairs]

    return side(column.inputs, inputs), side(column.outputs, outputs)


class Driver:
    """One operator of a project."""

    def __init__(self, project: Project, library: HostLibrary, definition: Definition) -> None:
        self.project, self.definition, self._library = project, definition, library

    @classmethod
    def all(cls, project: Project, device: host.Device | None = None) -> list[Driver]:
        """Build the project's host code and run its definitions."""
        if project.communicates:  # Its tiling would not build, for want of HCCL's.
            raise NotEmulated(project.folder.name, COMMUNICATES)
        library = HostLibrary(project, device or host.current_device())
        if not library.definitions:
            raise UsageError(f"no source in {project.folder / 'op_host'} defines an operator with OP_ADD")
        return [cls(project, library, definition) for definition in library.definitions]

    @functools.cached_property
    def kernels(self) -> instances.Kernels:
        return instances.Kernels(self.project, self.definition, self._library.structs)

    def close(self) -> None:
        self._library.close()
        if "kernels" in vars(self):
            self.kernels.close()

    def tiling_header(self, key: int = 0) -> str:
        return instances.tiling_header(self._library.structs, self.definition.type, key)

    def infer(
        self, device: host.Device, inputs: Tensors, outputs: Tensors, attributes: Mapping[str, Any]
    ) -> list[list[TensorDescription]]:
        """Complete the outputs that have no type yet, which are those that the caller did not give."""
        definition, values = self.definition, self.definition.attribute_values(attributes)
        column = definition.match(inputs, outputs)

        def inferred(stage: int) -> list[list[TensorDescription]]:
            answers = iter(self._library.run(device, stage, definition, *_typed(column, inputs, outputs), values))
            found = [[(tensor, TensorDescription(*next(answers))) for tensor in tensors] for tensors in outputs]
            return [[given if given.dtype else made for given, made in some] for some in found]

        if definition.infers_types:
            column = definition.find(inputs, inferred(host_library.TYPES)) or column
        if not definition.infers_shapes:
            names = [p.name for p, some in zip(definition.outputs, outputs, strict=True) for t in some if not t.dtype]
            raise UsageError(f"{definition.type} has no shape inference, so give its outputs, as in {names[0]}=array")
        shaped = inferred(host_library.SHAPES)
        pairs = list(zip(definition.outputs, shaped, strict=True))
        if any(p.shape_depends_on_compute and min(t.shape, default=0) < 0 for p, some in pairs for t in some):
            for some, largest in zip(shaped, inferred(host_library.RANGES), strict=True):
                some[:] = [most if min(t.shape, default=0) < 0 else t for t, most in zip(some, largest, strict=True)]
        for (parameter, tensors), (dtype, _) in zip(pairs, column.outputs, strict=True):
            tensors[:] = [attrs.evolve(tensor, dtype=dtype) for tensor in tensors]
            if unknown := [tensor.shape for tensor in tensors if min(tensor.shape, default=0) < 0]:
                name = parameter.name
                raise UsageError(
                    f"{definition.type} infers the shape {unknown[0]} for {name}, so give it: {name}=array"
                )
        return shaped

    def plan(
        self,
        device: host.Device,
        inputs: Tensors,
        outputs: Tensors,
        attributes: Mapping[str, Any],
        *,
        keeps_places: bool = False,
    ) -> TiledCall:
        """Match the types and run the tiling function."""
        definition, values = self.definition, self.definition.attribute_values(attributes)
        column = definition.match(inputs, outputs)
        inputs, outputs = _typed(column, inputs, outputs)
        if is_empty(outputs) and not definition.launches_with_empty_outputs:
            return TiledCall(column, inputs, outputs, None)
        tiling = self._library.run(
            device, host_library.TILING, definition, inputs, outputs, values, keeps_places=keeps_places
        )
        return TiledCall(column, inputs, outputs, tiling)

    def launch(
        self,
        plan: TiledCall,
        stream: host.Stream,
        inputs: Buffers,
        outputs: Buffers,
        workspace: host.DeviceBuffer | None = None,
        *,
        site: int = 0,
    ) -> OperatorLaunch | None:
        """Put the kernel on a stream. Nothing is launched for empty outputs, or for a key that the kernel lacks."""
        if plan.tiling is None:
            return None
        name, tiling, site = self.definition.type, plan.tiling, site or sites.caller()
        if not 1 <= tiling.block_dim <= MAX_BLOCK_DIM:
            raise OperatorError(
                f"the tiling function of {name} leaves block_dim at {tiling.block_dim}; "
                f"SetBlockDim takes from 1 to {MAX_BLOCK_DIM}"
            )
        survey, instance = self.kernels.survey(plan.column), self.kernels.instance(plan.column, tiling.key)
        with stream.device.turns:
            if instance is None:
                known = sorted(survey.keys())
                listed = ", ".join([*map(str, known[:_KEYS_SHOWN]), *["..."] * (len(known) > _KEYS_SHOWN)])
                what = "ASCENDC_TPL_SEL allows" if survey.template else "TILING_KEY_IS names"
                message = (
                    f"the tiling function of {name} chose the key {tiling.key}, but for these types {what} {listed}"
                )
                detail = Detail(f"{message}. Nothing was launched", "add a branch for the key, or choose another")
                stream.device.machine.findings.report(
                    "tiling-mismatch", ERROR, (survey.site, site), detail, tag=tiling.key
                )
                return None
            auto_sync = self.kernels.options.auto_sync
            arguments = self.definition, survey, instance, plan, stream, (inputs, outputs), workspace
            return OperatorLaunch(*arguments, site=site, auto_sync=auto_sync)
