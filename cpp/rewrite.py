"""Turns preprocessed Ascend C into standard C++, without moving anything to another line.

    __global__ void K(A a) { body }    void K(A a) { Kernel{"K", kind} << [=]() mutable { body }; }
    K<<<n, nullptr, s>>>(x)            K(x), Launch()(n, nullptr, s)

So the compiler converts the arguments as for any call, the lambda keeps copies of them, and each
block runs a copy of the lambda.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

import attrs

from ascemu.cpp.errors import CompileError
from ascemu.cpp.signature import Parameter, split
from ascemu.cpp.unit import Definition, Unit
from ascemu.emulator.architecture import KernelType

_QUALIFIER = re.compile(
    r"\b(?:__(?:global|vector|cube|kfc_workspace|ascemu_cube_only)__\b"
    r"|(?:__mix__|__ascemu_tiling_(?:defined|registered|default)__|KERNEL_TASK_TYPE_DEFAULT)\s*\([^()]*\))"
)
_PRINTF = re.compile(
    r"(?:(?:::)?\bAscendC\s*::\s*|(?P<other>::\s*|\.|->|\b(?:int|void)\s+))?\b(?:printf|PRINTF)(?=\s*\()"
)
_MIXES = {(0, 1): "MIX_AIV_1_0", (1, 0): "MIX_AIC_1_0", (1, 1): "MIX_AIC_1_1", (1, 2): "MIX_AIC_1_2"}
_CUBE_NAMES = re.compile(r"Mmad\w*|LoadData\w*|Fixpipe|MatmulImpl|Matmul|[ABC]1|[AB]2|CO1")
_VECTOR_NAMES = {"VECIN", "VECOUT", "VECCALC", "UB", "ascemu_core_type"}


@attrs.frozen
class Rewritten:
    """Standard C++, and what was found on the way."""

    text: str
    kinds: frozenset[str]
    exports: dict[str, list[str]]


class _Rewriter:
    def __init__(self, unit: Unit, twin: Unit | None) -> None:
        self.unit, self.twin, self.code = unit, twin, unit.code
        self.edits: list[tuple[int, int, str]] = []

    def fail(self, offset: int, message: str) -> CompileError:
        file, line = self.unit.site(offset)
        return CompileError(f"{file}:{line}: error: {message}")

    def replace(self, start: int, end: int, text: str = "") -> None:
        """Keeps the line breaks and line markers of what it replaces."""
        kept = re.sub(r"(?m)^(#.*)|[^\n]", lambda m: m[1] or " ", self.unit.text[start:end])
        self.edits.append((start, end, text + kept))

    def head(self, definition: Definition) -> str:
        return self.code[definition.start : definition.body or definition.end]

    def kernels(self) -> list[Definition]:
        return [d for d in self.unit.definitions if d.body and "__global__" in self.head(d)]

    def kind(self, kernel: Definition) -> str:
        head, whole = self.head(kernel), self.code[kernel.start : kernel.end]
        if declared := re.search(r"KERNEL_TASK_TYPE_DEFAULT\s*\([\w\s:]*?KERNEL_TYPE_(\w+)", whole):
            if declared[1] not in KernelType.__members__:
                raise self.fail(kernel.start + declared.start(), f"this chip has no KERNEL_TYPE_{declared[1]}")
            return declared[1]
        if mix := re.search(r"__mix__\s*\(([^()]*)\)", head):
            ratio = tuple(int(number) for number in re.findall(r"\d+", mix[1]))
            if ratio not in _MIXES:
                message = "__mix__ takes (0, 1), (1, 0), (1, 1) or (1, 2)"
                raise self.fail(kernel.start + mix.start(), message)
            return _MIXES[ratio[0], ratio[1]]
        if "__vector__" in head or "__cube__" in head:
            return "AIV_ONLY" if "__vector__" in head else "AIC_ONLY"
        # Like the device's compiler, judge an unmarked kernel by what it uses.
        used = self.unit.reachable(kernel)
        if self.twin:
            used = used.union(*(self.twin.reachable(d) for d in self.twin.definitions if d.name == kernel.name))
        local = set(re.findall(r"Position\s*::\s*(\w+)", self.code))
        if not any(_CUBE_NAMES.fullmatch(name) and (len(name) > 3 or name in local) for name in used):
            return "AIV_ONLY"
        if "Matmul" in used:
            return "AIC_ONLY" if self.unit.is_cube_only else "MIX_AIC_1_2"
        return "MIX_AIC_1_2" if used & _VECTOR_NAMES else "AIC_ONLY"

    def parameters(self, function: Definition) -> list[Parameter]:
        opening = re.compile(rf"\b{function.name}\s*(<[^()]*>\s*)?\(").search(self.code, function.start, function.end)
        listed = self.code[opening.end() : self.unit.closing(opening.end() - 1)] if opening else ""
        return [
            Parameter.parse(re.sub(r"\b(const|volatile|__restrict\w*)\b", "", part))
            for part in split(listed)
            if part != "void"
        ]

    def wrap(self, kernel: Definition, kind: str) -> None:
        assert kernel.body is not None
        named = [p for p in self.parameters(kernel) if p.name and p.type]
        noted = "".join(f'("{p.name}", {p.name})' for p in named if p.type.endswith("*"))
        opening = f'::ascemu::Kernel{{"{kernel.name}", "{kind}", ::ascemu::Site()}}{noted} << [=]() mutable {{'
        if self.twin:  # Both builds must capture the same things in the same order.
            opening = opening.replace("<< [=]", "& [=]")
            opening += f"::ascemu::capture({', '.join(p.name + '...' * p.is_pack for p in named)});"
        if workspace := re.search(r"__kfc_workspace__[^,()]*?(\w+)\s*[,)]", self.head(kernel)):
            name = workspace[1]
            opening += f"::AscendC::SetSysWorkspace({name}); {name} = ::AscendC::GetUserWorkspace({name});"
        self.edits += [(kernel.body + 1, kernel.body + 1, opening + "{"), (kernel.end, kernel.end, "}};")]

        for match in re.compile(r"\b__(func|FUNCTION)__\b").finditer(self.code, kernel.body, kernel.end):
            self.replace(*match.span(), f'"{kernel.name}"')

    def launches(self) -> None:
        for match in re.finditer(r"(\boperator\s*)?<<<", self.code):
            if match[1]:
                continue
            closing = re.compile(r">>>\s*\(|;").search(self.code, match.end())
            if not closing or closing[0] == ";":
                raise self.fail(match.start(), "a launch is written kernel<<<block_dim, nullptr, stream>>>(...)")
            configuration = re.sub(r"(?m)^#.*|\n", " ", self.unit.text[match.end() : closing.start()])
            after = self.unit.closing(closing.end() - 1) + 1
            line = self.unit.site(match.start())[1]
            self.replace(match.start(), closing.start() + 3)
            launch = f", ::ascemu::Launch(::ascemu::Site(__builtin_FILE(), {line}))({configuration})"
            self.edits.append((after, after, launch))

    def prints(self) -> None:
        for match in _PRINTF.finditer(self.code):
            if not match["other"]:
                self.replace(*match.span(), "::ascemu::Printer()")

    def tiling_type(self, offset: int) -> str:
        defaults = re.findall(r"__ascemu_tiling_default__\s*\(([^()]*)\)", self.code[:offset])
        if defaults:
            return str(defaults[-1])
        for role in ("registered", "defined"):
            names = re.findall(rf"__ascemu_tiling_{role}__\s*\(\s*([\w:]*)", self.code[:offset])
            if names:
                name = names[-1]
                marked = re.compile(rf"__ascemu_tiling_defined__\s*\(\s*{name}\b")
                spaces = [d.namespace for d in self.unit.definitions if marked.search(self.head(d))]
                return "::".join(filter(None, [*spaces[-1:], name]))
        raise self.fail(
            offset,
            "GET_TILING_DATA does not know the tiling struct: name it with REGISTER_TILING_DEFAULT, or "
            "include the header with its BEGIN_TILING_DATA_DEF (`--include FILE`, or `includes=` in Python)",
        )

    def exports(self, instances: Sequence[str]) -> dict[str, list[str]]:
        """The kernels and the functions that lead to a launch: each one's kind, if a kernel, and parameter names."""
        functions = [d for d in self.unit.definitions if d.is_function and d.body and "::" not in d.name]
        launchers = {d.name for d in functions if "<<<" in self.code[d.start : d.end]}
        kernels = self.kernels()
        overloads = Counter((d.namespace, d.name) for d in functions)
        entries = {}
        for d in functions:
            name = f"{d.namespace}::{d.name}".removeprefix("::")
            names = [instance for instance in instances if instance.partition("<")[0].strip() == name]
            is_plain = not d.is_template and overloads[d.namespace, d.name] == 1 and d.name != "main"
            if is_plain and (d in kernels or launchers & self.unit.reachable(d)):
                names.append(name)
            for exported in names:
                parameters = [p.name or str(number) for number, p in enumerate(self.parameters(d), 1)]
                entries[exported] = [self.kind(d) if d in kernels else "", *parameters]
        return entries

    def applied(self) -> str:
        pieces, position = [], 0
        for start, end, text in sorted(self.edits, key=lambda edit: edit[:2]):
            pieces += [self.unit.text[position:start], text]
            position = end
        return "".join([*pieces, self.unit.text[position:]])


def rewrite(
    unit: Unit, twin: Unit | None = None, exports: Sequence[str] | None = None, launched_by_name: Collection[str] = ()
) -> Rewritten:
    """Rewrite a unit. `twin` is the same file as the other kind of core sees it, if that may differ.

    With `exports`, which lists templates to instantiate, Python can call into the unit. The kernels that are
    `launched_by_name` get the function behind `ACLRT_LAUNCH_KERNEL`.
    """
    rewriter = _Rewriter(unit, twin)
    kinds, ending = set(), ["", '# 1 "<ascemu exports>"']
    for kernel in rewriter.kernels():
        kinds.add(kind := rewriter.kind(kernel))
        rewriter.wrap(kernel, kind)
        if kernel.name in launched_by_name:
            ending.append(
                f"void ascemu_prepare_{kernel.name}(const ::ascemu::Untyped* given, size_t count)"
                f"{{ ::ascemu::call_untyped(&{kernel.namespace}::{kernel.name}, given, count); }}"
            )
    for match in _QUALIFIER.finditer(unit.code):
        rewriter.replace(*match.span())
    for match in re.finditer("__ascemu_tiling_type__", unit.code):
        rewriter.replace(*match.span(), rewriter.tiling_type(match.start()))
    rewriter.launches()
    rewriter.prints()
    exported = {} if exports is None else rewriter.exports(exports)
    for index, name in enumerate(exported):
        ending.append(f'static ::ascemu::Export ascemu_export_{index}("{name}", [] {{ ::ascemu::put(&{name}); }});')
    text = unit.restored(rewriter.applied()).replace("__ascemu_cube_only__", "")
    return Rewritten(text + "\n".join([*ending, ""]), frozenset(kinds), exported)
