"""Builds an operator's kernel unit test as the vendor's open libraries do, with GoogleTest and `ICPU_RUN_KF`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import attrs

from ascemu import host
from ascemu.cpp.builds import cache
from ascemu.cpp.builds.headers import INCLUDE
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.operators import host_library
from ascemu.cpp.operators.driver import Driver
from ascemu.cpp.operators.project import Project

_FOLDER = "tests/ut/op_kernel"
_SHARED = (_FOLDER, "tests/ut/framework_normal/op_kernel", "tests/ut/common", "tests/ut/framework_normal/common")
_STANDARD = INCLUDE / "ascemu" / "standard.h"  # The CPU build's kernel headers bring the standard library with them.
_DEFINES = ("__CCE_KT_TEST__=1", "ASCENDC_CPU_DEBUG=1", "KERNELUT=1")
_TILING_HELPERS = ("tiling_case_executor", "tiling_context_faker")


def owner(projects: Sequence[Project], source: str) -> Project | None:
    """The project of which `source` is a kernel unit test."""
    return next((p for p in projects if Path(source).resolve().is_relative_to((p.folder / _FOLDER).resolve())), None)


def _cmake(path: Path) -> str:
    return re.sub("#.*", "", path.read_text(errors="replace")) if path.is_file() else ""


def _options(project: Project) -> str:
    """The arguments of the project's AddOpTestCase; of that for this chip, if it has several."""
    text = "".join(_cmake(folder / "CMakeLists.txt") for folder in (project.folder / _FOLDER, project.folder))
    calls = re.findall(r"\bAddOps?TestCase\s*\(([^)]*)\)", text)
    return next((call for call in calls if "910b" in call.lower()), "".join(calls[:1]))


def _tiling_header(project: Project, device: host.Device) -> Path:
    """The test's own; or that which the library's build gives its whole category; or else the generated one."""
    rules = _cmake(project.root / "cmake/ut.cmake")
    endings = ["_tiling_def.h"] * (not rules or "_tiling_def.h" in rules) + ["_tiling.h"]
    own = [project.folder / _FOLDER / f"{project.folder.name}{ending}" for ending in endings]
    shared = rf"\bset\({re.escape(project.folder.parent.name)}TilingFile\s+\$\{{\w+\}}/([^\s)]+)"
    own += [project.root / name for name in re.findall(shared, rules)]
    if found := next(filter(Path.is_file, own), None):
        return found
    text = "".join(driver.tiling_header() for driver in Driver.all(project, device)[:1])
    return cache.files("tiling", {"tiling_data.h": text}) / "tiling_data.h"


def _kernel(project: Project, device: host.Device) -> Path:
    """Most are named after their folder, which saves building the definition."""
    named = project.kernel_folder / f"{project.folder.name}.cpp"
    return named if named.is_file() else project.kernel_source(Driver.all(project, device)[0].definition)


def _helpers(folders: Sequence[Path]) -> list[Recipe]:
    """The library's own helpers, such as ReadFile, which are compiled once for all of its tests."""
    sources = sorted(file for folder in folders for file in folder.glob("*.cpp") if not file.stem.endswith("_main"))
    return [Recipe.of(sources, folders, (), (), exports=())] if sources else []


def _includes(text: str, name: str) -> bool:
    return bool(re.search(rf'(?m)^\s*#\s*include\s*"(.*/)?{re.escape(name)}"', text))


def _tiling(project: Project, folders: Sequence[Path]) -> Recipe:
    """The operator's host code, with the library's helpers that call its tiling function."""
    recipe = host_library.recipe_of(project)
    helpers = (folder / f"{name}.cpp" for folder in folders for name in _TILING_HELPERS)
    return attrs.evolve(recipe, sources=(*recipe.sources, *map(str, filter(Path.is_file, helpers))))


def completed(recipe: Recipe, project: Project, device: host.Device) -> Recipe:
    """The recipe with all that the library's build would add. The user's own options come last, and so prevail."""
    options, tests = _options(project), project.folder / _FOLDER
    shared = [
        project.root / name for name in _SHARED if (project.root / name).is_dir() and project.root / name != tests
    ]
    forced = [tests / Path(name).name for name in re.findall(r'-include\s*([^\s"]+)', options)]
    listed = re.findall(r"\w+\.cpp", options.partition("UT_SRC_FILES")[2])
    companions = [tests / name for name in listed if not name.startswith("test_") and (tests / name).is_file()]
    text = "".join(Path(source).read_text(errors="replace") for source in recipe.sources)
    kernel = _kernel(project, device)
    is_left_out = _includes(text, kernel.name) or "HEADER_FILE_ONLY" in _cmake(tests / "CMakeLists.txt")
    libraries = [*recipe.libraries, *_helpers([folder for folder in shared if folder.name == "op_kernel"])]
    if any(_includes(text, f"{name}.h") for name in _TILING_HELPERS):
        libraries.append(_tiling(project, shared))
    added = Recipe.of(
        [*recipe.sources, *companions, *[kernel] * (not is_left_out)],
        [*recipe.include_dirs, tests, *shared, *project.kernel_include_dirs(), *project.host_include_dirs()],
        [*_DEFINES, f'UT_SOC_VERSION="{device.chip.name}"', *re.findall(r'-D(\w[^\s"]*)', options), *recipe.defines],
        [_STANDARD, *(recipe.includes or [_tiling_header(project, device), *forced])],
        libraries=libraries,
        link=[*recipe.link, "gtest_main", "gtest"],
    )
    return attrs.evolve(added, debug=recipe.debug)
