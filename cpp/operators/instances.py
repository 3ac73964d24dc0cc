"""An operator's kernel, built once for each combination of types and tiling key that is used."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from ascemu.cpp.builds import cache
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.operators import keys, types
from ascemu.cpp.operators.definition import Column, Definition
from ascemu.cpp.operators.host_library import TilingStruct
from ascemu.cpp.operators.options import plain
from ascemu.cpp.operators.project import Project
from ascemu.cpp.programs.module import Module
from ascemu.emulator.checks.loops import PATIENCE_SECONDS
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError

_KEY_TEST = re.compile(r"\b__ascemu_tiling_key\s*\)*\s*==\s*(\((?:[^()]|\([^()]*\))*\)|[\w:']+)")
# A source that sets one of these has to be the first to include our headers.
_CONFIGURES = re.compile(r"#\s*define\s+(ASCENDC_(CUBE_ONLY|DUMP|TRACE_ON|TIME_STAMP_ON)|K_MAX_SHAPE_DIM|ASSERT)\b")


@attrs.frozen
class Survey:
    """What the preprocessor shows of a kernel, for one combination of types."""

    function: str
    site: int
    template: keys.Template | None
    #: The keys that it tests for, or None if it tests none, or one that is not a plain number.
    branches: frozenset[int] | None
    registers_struct: bool
    configures_headers: bool

    def keys(self) -> frozenset[int]:
        """The keys that it is built for on a card, as far as they are known."""
        return frozenset(self.template.keys() if self.template else self.branches or ())


class Instance(NamedTuple):
    """`kind` is the KernelMetaType that the key's selection names, if it names one."""

    module: Module
    function: str
    kind: int | None


def _generated(name: str, text: str) -> Path:
    path = cache.folder() / f"source-{cache.digest(text)}" / name
    if not path.is_file() or path.read_text() != text:
        with cache.scratch() as scratch:
            (scratch / name).write_text(text)
            path.parent.mkdir(exist_ok=True)
            os.replace(scratch / name, path)
    return path


def tiling_header(structs: Sequence[TilingStruct], op_type: str, key: int) -> str:
    """The kernel's view of the structs that the host defines with macros: plain ones, at global scope."""
    ours = [struct for struct in structs if re.fullmatch(rf"{op_type}(_\d+)?", struct.registered_as)]
    if not ours:
        return ""
    known = {struct.name: struct for struct in (*structs[::-1], *ours)}
    lines = ['#include "kernel_tiling/kernel_tiling.h"']

    def define(struct: TilingStruct) -> None:
        members = []
        for field in struct.fields:
            name = field.type.removeprefix("optiling::")
            if name in known:
                define(known.pop(name))
            extent = f"[{field.length}]" * field.is_array
            members.append(f"    {'alignas(8) ' * field.is_struct}{name} {field.name}{extent};")
        lines.extend([f"struct alignas(8) {struct.name} {{", *members, "};"])

    for struct in ours:
        if struct.name in known:
            define(known.pop(struct.name))
    by_key = {struct.registered_as: struct.name for struct in ours[::-1]}
    chosen = by_key.get(f"{op_type}_{key}") or by_key.get(op_type) or ours[0].name
    return "\n".join([*lines, f"REGISTER_TILING_DEFAULT({chosen});", ""])


class Kernels:
    """The instances of one operator's kernel."""

    def __init__(self, project: Project, definition: Definition, structs: Sequence[TilingStruct]) -> None:
        self._project, self._definition, self._structs = project, definition, structs
        self.source = project.kernel_source(definition)
        self.options = project.kernel_options(definition.type)
        self._surveys: dict[Column, Survey] = {}
        self._instances: dict[tuple[Column, int], Instance | None] = {}

    def close(self) -> None:
        for instance in filter(None, self._instances.values()):
            instance.module.close()

    def type_macros(self, column: Column) -> list[str]:
        names = [parameter.name.upper() for parameter in self._definition.inputs]
        names += [p.name.upper() + "_REF" * (p.name.upper() in names) for p in self._definition.outputs]
        return [
            macro
            for name, (dtype, layout) in zip(names, (*column.inputs, *column.outputs), strict=True)
            if name.isidentifier()
            for macro in (
                f"DTYPE_{name}={types.in_cpp(dtype)}",
                f"ORIG_DTYPE_{name}={dtype}",
                f"FORMAT_{name}={layout}",
            )
        ]

    def _recipe(self, column: Column, opening: str, defines: Sequence[str], exports: Sequence[str]) -> Recipe:
        main = _generated(self.source.name, f'{opening}#include "{self.source}"\n')
        given = ["HAVE_WORKSPACE", "HAVE_TILING", *self.type_macros(column), *self.options.defines, *defines]
        folders = self._project.kernel_include_dirs()
        recipe = Recipe.of(main, folders, [*given, *self._project.defines], self.options.includes, exports=exports)
        return attrs.evolve(recipe, home=str(self._project.root))

    def survey(self, column: Column) -> Survey:
        if column not in self._surveys:
            self._surveys[column] = self._survey(column)
        return self._surveys[column]

    def _survey(self, column: Column) -> Survey:
        from ascemu.cpp.builds.compilation import preprocessed

        units = preprocessed(self._recipe(column, keys.SPY, (), ()))
        unit, definition = units[0], self._definition
        kernels = [d for d in unit.definitions if d.body and d.is_function and "__global__" in unit.head(d)]
        wanted = [definition.settings.get("opInterface.value", ""), definition.type, self.source.stem]
        named = [d for name in wanted for d in kernels if plain(d.name) == plain(name)] or kernels[-1:]
        if not named:
            raise UsageError(f"{self.source} defines no kernel for these types")
        tested = {keys.number(text, one.code) for one in units for text in _KEY_TEST.findall(one.code)}
        return Survey(
            named[0].full_name,
            sites.site_of(*unit.site(named[0].body or 0)),
            keys.Template.read(re.sub(r"(?m)^#.*", "", unit.text)) if named[0].is_template else None,
            frozenset(key for key in tested if key is not None) if tested and None not in tested else None,
            "__ascemu_tiling_default__" in unit.code,
            any(_CONFIGURES.search(Path(file).read_text(errors="replace")) for file in unit.user_files),
        )

    def instance(self, column: Column, key: int) -> Instance | None:
        """None if the kernel has nothing for this key."""
        if (column, key) not in self._instances:
            self._instances[column, key] = self._build(column, key)
        return self._instances[column, key]

    def _build(self, column: Column, key: int) -> Instance | None:
        survey = self.survey(column)
        choice = survey.template.choice(key, column.inputs, column.outputs) if survey.template else None
        if (choice is None) if survey.template else (survey.branches and key not in survey.branches):
            return None
        opening = '#include "kernel_operator.h"\n' * (not survey.configures_headers)
        opening += "#include <ascemu/operator_kernel.h>\n__ascemu_no_host__() static_assert(true);\n"
        if not survey.registers_struct:
            opening += tiling_header(self._structs, self._definition.type, key)
        if choice and choice.struct:
            opening += "#undef GET_TILING_DATA\n"
            opening += f"#define GET_TILING_DATA(name, at) __ASCEMU_WHOLE_TILING(name, at, {choice.struct})\n"
        function = f"{survey.function}<{', '.join(choice.arguments)}>" if choice else survey.function
        defines = [f"TILING_KEY_VAR={key}UL", "ASCENDC_TPL_KERNEL"]
        recipe = self._recipe(column, opening, defines, [function] if choice else [])
        return Instance(Module(recipe, PATIENCE_SECONDS), function, choice.kind if choice else None)
