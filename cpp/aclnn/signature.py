"""The names and parameters of the calls that are generated from a definition, and their C++ text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import attrs

from ascemu.cpp.operators.definition import Attribute, Definition, Parameter, Presence
from ascemu.emulator.diagnostics.errors import NotEmulated

_ATTRIBUTES = {"bool": "bool", "float": "double", "int": "int64_t", "str": "char*"}
_ATTRIBUTES |= {"list_bool": "aclBoolArray", "list_float": "aclFloatArray", "list_int": "aclIntArray"}
_ARRAYS = {"DT_FLOAT": "aclFloatArray", "DT_BOOL": "aclBoolArray"}
LAUNCH_PARAMETERS = (
    ("workspace", "void*"),
    ("workspaceSize", "uint64_t"),
    ("executor", "aclOpExecutor*"),
    ("stream", "void*"),
)


@attrs.frozen
class CallParameter:
    """One parameter of `GetWorkspaceSize`. `kind` is its C type, or the handle's that it points to."""

    declared: Parameter | Attribute
    kind: str
    is_mutable: bool = False

    @property
    def c_type(self) -> str:
        return f"{'const ' * (not self.is_mutable)}{self.kind}*" if self.kind.startswith("acl") else self.kind


@attrs.frozen
class GeneratedFunction:
    """`inputs` has each parameter's name and C type. A function that `prepares` has two outputs after them.

    In the C++ the inputs are called `a0`, `a1` and so on, since a definition may use a name that C++ reserves.
    """

    name: str
    inputs: Sequence[tuple[str, str]]
    prepares: bool

    @property
    def declarations(self) -> list[str]:
        return [f"{c_type} a{n}" for n, (_, c_type) in enumerate(self.inputs)]

    @property
    def arguments(self) -> list[str]:
        return [f"a{n}" for n in range(len(self.inputs))]

    @property
    def head(self) -> str:
        outputs = ["uint64_t* workspaceSize", "aclOpExecutor** executor"] * self.prepares
        return f"aclnnStatus {self.name}({', '.join([*self.declarations, *outputs])})"


def _kind(parameter: Parameter, takes_tensors: bool) -> str:
    if parameter.is_value_dependent and not takes_tensors:
        return _ARRAYS.get(parameter.types[0][0], "aclIntArray")
    if parameter.is_scalar or parameter.is_scalar_list:
        return "aclScalar" + "List" * parameter.is_scalar_list
    return "aclTensor" + "List" * (parameter.presence is Presence.DYNAMIC)


@attrs.frozen
class Signature:
    """One version of an operator's call. With `takes_tensors`, value-dependent inputs are tensors too."""

    definition: Definition
    prefix: str
    version: int
    takes_tensors: bool = False

    @property
    def launch(self) -> str:
        return self.prefix + self.definition.type + f"V{self.version}" * bool(self.version)

    @property
    def prepare(self) -> str:
        return f"{self.launch}{'Tensor' * self.takes_tensors}GetWorkspaceSize"

    @property
    def header(self) -> str:
        words = re.sub(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", self.prefix + self.definition.type)
        return (
            words.lower().replace("aclnn_inner_", f"{self.prefix}_", 1)
            + f"_v{self.version}" * bool(self.version)
            + ".h"
        )

    @property
    def slots(self) -> list[CallParameter]:
        """Inputs, attributes and outputs. An output that is named like an input is passed as that input."""
        d = self.definition
        inputs, outputs = ({p.name for p in side} for side in (d.inputs, d.outputs))
        reshapes = any(p.shape_depends_on_compute for p in d.outputs)
        slots = [CallParameter(p, _kind(p, self.takes_tensors), p.name in outputs) for p in d.inputs]
        for attribute in d.attributes:
            if attribute.kind not in _ATTRIBUTES:
                reason = f"the toolkit generates none for an attribute like {attribute.name}; use cpp.load_operator"
                raise NotEmulated(self.launch, reason)
            slots.append(CallParameter(attribute, _ATTRIBUTES[attribute.kind]))
        slots += [CallParameter(p, _kind(p, True), reshapes) for p in d.outputs if p.name not in inputs]
        return [slot for slot in slots if slot.declared.version <= self.version]

    def functions(self) -> Iterator[GeneratedFunction]:
        """The function that prepares a call and, unless another signature has it, the one that launches it."""
        yield GeneratedFunction(self.prepare, [(slot.declared.name, slot.c_type) for slot in self.slots], True)
        if not self.takes_tensors:
            yield GeneratedFunction(self.launch, LAUNCH_PARAMETERS, False)


def signatures(definition: Definition, prefix: str) -> list[Signature]:
    declared: list[Parameter | Attribute] = [*definition.inputs, *definition.attributes, *definition.outputs]
    forms = {False, any(parameter.is_value_dependent for parameter in definition.inputs)}
    versions = {0, *(item.version for item in declared)}
    return [Signature(definition, prefix, version, form) for version in sorted(versions) for form in sorted(forms)]
