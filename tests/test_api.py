"""api.md lists the public modules, and a type for all that their calls return and raise."""

import enum
import inspect
import re
import sys
import typing
from pathlib import Path
from types import ModuleType

import pytest

import ascemu.lang as asc
import interface

DOCS = Path(__file__).parents[1] / "docs"
MODULES = interface.public_modules()
EXPORTS = {f"{path}.{name}": getattr(m, name) for path, m in MODULES.items() for name in getattr(m, "__all__", ())}
CLASSES = {value: path for path, value in EXPORTS.items() if isinstance(value, type)}
OF_MODULES, _, OF_TYPES = (DOCS / "reference" / "api.md").read_text("utf-8").partition("\n## Types")


def rows(text):
    """The names in backquotes in the first and the last cell of each row."""
    cells = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| `")]
    return [(re.findall(r"`(.*?)`", row[0]), re.findall(r"`(.*?)`", row[-1])) for row in cells]


LISTED = {f"ascemu.{name}": attributes for names, attributes in rows(OF_TYPES) for name in names}
DOCUMENTED = {EXPORTS.get(path): attributes for path, attributes in LISTED.items()}


def classes_in(annotation, module):
    """ascemu's classes in an annotation. A name that was imported only for type checkers must be an exported one."""
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(annotation, str):
        annotation = eval(annotation, {cls.__name__: cls for cls in CLASSES} | vars(sys.modules[module]))
        return classes_in(annotation, module)
    origin, parts = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    own = {origin} if isinstance(origin, type) and origin.__module__.startswith("ascemu.") else set()
    return own.union(*(classes_in(part, module) for part in (parts[:1] if origin is typing.Annotated else parts)))


def given_by(function):
    """The classes that a function, a method or a property returns."""
    for wrapper in ("fget", "func", "__func__"):
        function = getattr(function, wrapper, function)
    if not inspect.isroutine(function):
        return set()
    function = inspect.unwrap(function)
    return classes_in(getattr(function, "__annotations__", {}).get("return"), getattr(function, "__module__", ""))


def results():
    """Each public function and attribute, with the classes that it gives."""
    for path, value in EXPORTS.items():
        if not isinstance(value, type):
            yield path, given_by(value)
    for cls, path in CLASSES.items():
        owners = interface.members(cls)
        methods = [name for name in owners if interface.is_ascends(name, owners[name])]
        for name in (*DOCUMENTED.get(cls, ()), *methods, "__call__", "__getitem__"):
            declarers = [owner for owner in cls.__mro__ if name in vars(owner).get("__annotations__", {})]
            if declarers and name in DOCUMENTED.get(cls, ()):
                yield f"{path}.{name}", classes_in(declarers[0].__annotations__[name], declarers[0].__module__)
            else:
                yield f"{path}.{name}", given_by(inspect.getattr_static(cls, name, None))


def test_the_page_lists_the_public_modules():
    assert sorted(name for names, _ in rows(OF_MODULES) for name in names) == sorted(MODULES)


def test_the_guides_and_examples_import_only_public_modules():
    files = [*DOCS.glob("guides/*.md"), *DOCS.glob("reference/*.md"), *DOCS.parent.glob("examples/**/*.py")]
    text = "\n".join(file.read_text("utf-8") for file in (*files, DOCS.parent / "README.md"))
    imported = set(re.findall(r"(?m)^\s*import (ascemu[\w.]*)", text))
    for module, names in re.findall(r"(?m)^\s*from (ascemu[\w.]*) import (\([^)]*|[\w, ]+)", text):
        imported |= {f"{module}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names)}
    assert len(imported) > 10 and imported - MODULES.keys() - EXPORTS.keys() == set()


@pytest.mark.parametrize("name", MODULES)
def test_a_public_module_declares_its_names(name):
    names = MODULES[name].__all__
    assert len(set(names)) == len(names) > 0
    assert [n for n in names if n[0] == "_" or (isinstance(EXPORTS[f"{name}.{n}"], ModuleType) and n != "adv")] == []


def test_dir_of_the_language_shows_its_names_and_no_inner_module():
    assert set(dir(asc)) - set(asc.__all__) == {"lib", "runtime"}
    assert {"jit", "add", "mmad", "CubeFormat", "adv"} <= set(dir(asc))


def test_each_listed_type_is_exported_and_has_its_attributes():
    assert [path for path in LISTED if EXPORTS.get(path) not in CLASSES] == []
    has = {path: interface.members(EXPORTS[path]) for path in LISTED}
    assert [f"{path}.{name}" for path, names in LISTED.items() for name in names if name not in has[path]] == []


def test_whatever_is_returned_has_a_documented_type():
    found = [(path, cls) for path, classes in results() for cls in classes]
    assert {("ascemu.host.Launch.why", "Explanation"), ("ascemu.host.Finding.sites", "Site")} <= {
        (path, cls.__name__) for path, cls in found
    }
    is_known = {cls: cls in DOCUMENTED or (cls in CLASSES and issubclass(cls, enum.Enum)) for _, cls in found}
    assert [f"{path} gives {cls.__module__}.{cls.__name__}" for path, cls in found if not is_known[cls]] == []


def test_every_exported_exception_is_documented():
    assert [path for cls, path in CLASSES.items() if issubclass(cls, BaseException) and cls not in DOCUMENTED] == []
