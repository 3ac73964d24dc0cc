"""The calls of the projects that a program is given: their headers, and the source that defines them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence

import attrs

from ascemu import host
from ascemu.cpp.aclnn.signature import GeneratedFunction, Signature, signatures
from ascemu.cpp.builds import cache
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.project import Project
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics.errors import UsageError

Calls = dict[str, tuple[Driver, Signature]]
_PREFIXES = {"aclnn": "aclnn", "aclnn_inner": "aclnnInner"}
_META = '#include "aclnn/acl_meta.h"\n'
_SOURCE = "aclnn_calls.cpp"


def _body(function: GeneratedFunction) -> str:
    passed = function.arguments
    if function.prepares:
        passed = ["workspaceSize && executor", *passed, "__ascemu::out(workspaceSize)", "__ascemu::out(executor)"]
    return f"return __ascemu::aclnn(__func__, {', '.join(passed)});"


class LinkedCalls(Calls):
    """The generated calls that one program is linked with."""

    def __init__(self, _: Program) -> None:
        super().__init__()


class Library:
    """`calls` has the operator and signature behind each function's name."""

    def __init__(self, projects: Sequence[Project], device: host.Device) -> None:
        self.calls: Calls = {}
        self._signatures: list[Signature] = []
        for project in projects:
            for driver in Driver.all(project, device) if project.aclnn_type in _PREFIXES else ():
                for signature in signatures(driver.definition, _PREFIXES[project.aclnn_type]):
                    if signature.prepare in self.calls:
                        raise UsageError(f"{project.folder} defines {signature.launch}, and so does an earlier project")
                    self.calls |= dict.fromkeys((signature.prepare, signature.launch), (driver, signature))
                    self._signatures.append(signature)

    def _files(self) -> dict[str, str]:
        files: dict[str, str] = defaultdict(lambda: f"#pragma once\n{_META}")
        files[_SOURCE] = _META
        for signature in self._signatures:
            for function in signature.functions():
                head = function.head
                files[signature.header] += f'extern "C" {head};\n'
                files[f"aclnnop/{signature.header}"] += f'extern "C" {head};\n'
                files[_SOURCE] += f'extern "C" {head} {{ {_body(function)} }}\n'
        return files

    def serve(self, program: Program) -> None:
        """Answer the calls of a program that was built from `added_to`."""
        program.kept(LinkedCalls).update(self.calls)

    def added_to(self, recipe: Recipe) -> Recipe:
        if not self.calls:
            return recipe
        folder = cache.files("aclnn", self._files())
        sources, folders = (*recipe.sources, os.fspath(folder / _SOURCE)), (*recipe.generated_dirs, os.fspath(folder))
        return attrs.evolve(recipe, sources=sources, generated_dirs=folders)
