"""The public interface as lines of text, and whether today's code still offers such a line.

    ascemu.host.Device.empty(shape, dtype)      a callable, on one line for each of its forms
    ascemu.lang.TPosition.GM = 0                a constant, or a member of an enumeration
    ascemu.host.Launch.cycles                   any other name

At a release, `python tests/interface.py .` prints the lines of the installed ascemu, given the manual in that folder.
"""

import ast
import enum
import importlib
import inspect
import pkgutil
import re
import sys
from inspect import Parameter, Signature
from pathlib import Path

PLAIN = (bool, int, float, str, type(None))
MODULES = """
    cpp host host.library_tiling host.matmul_tiling host.structs lang lang.adv lang.compat lang.lib.host
    lang.lib.runtime lang.runtime.config tools.sweep tools.testing tools.tune
"""
#: A program is given objects of these classes and never makes one, so their constructors are not public.
HANDED_OUT = {"DeviceBuffer", "Event", "GlobalAddress", "HostBuffer", "Launch", "Module", "Selection", "Stream"}


def public_modules():
    import ascemu.kernels

    shipped = [f"kernels.{module.name}" for module in pkgutil.iter_modules(ascemu.kernels.__path__)]
    names = sorted(f"ascemu.{name}" for name in (*MODULES.split(), *shipped) if "._" not in name)
    return {name: importlib.import_module(name) for name in names}


def forms(target):
    """The signatures of a callable. An overloaded call lists its forms in its docstring, with [optional] parameters."""
    try:
        signature = inspect.signature(target)
    except ValueError:  # a compiled class does not show its constructor's, which `make test-plain` checks instead
        return []
    listed = re.findall(rf"^{getattr(target, '__name__', '')}\((.*)\)$", inspect.getdoc(target) or "", re.M)
    if listed and any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in signature.parameters.values()):
        return [parse(re.sub(r"\[(\w+)\]", r"\1=...", form)) for form in listed]
    return [signature]


def parse(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


def plain(value):
    """A default or a constant as it is recorded: an ellipsis stands for one that is not a plain value."""
    if isinstance(value, enum.Enum):
        return value.name
    return value if value is Parameter.empty or type(value) in PLAIN else ...


def accepts(new, old):
    """Whether every call that suits `old` suits `new`, with each argument and each default meaning the same."""
    names = list(new.parameters)
    for position, parameter in enumerate(old.parameters.values()):
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            if not any(other.kind is parameter.kind for other in new.parameters.values()):
                return False
            continue
        name = names[position] if parameter.kind is Parameter.POSITIONAL_ONLY and names[position:] else parameter.name
        now = new.parameters.get(name)
        if now is None or now.kind not in (parameter.kind, Parameter.POSITIONAL_OR_KEYWORD):
            return False
        if parameter.kind is not Parameter.KEYWORD_ONLY and names.index(name) != position:
            return False
        if parameter.default is not Parameter.empty and now.default is Parameter.empty:
            return False
        if parameter.default not in (Parameter.empty, ...) and plain(now.default) != parameter.default:
            return False
    added = [now for now in new.parameters.values() if now.name not in old.parameters]
    optional = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD, Parameter.POSITIONAL_ONLY)
    return all(now.default is not Parameter.empty or now.kind in optional for now in added)


def members(cls):
    """The public attributes that ascemu gives a class or its objects, each with the class that gives it."""
    found = {}
    for owner in reversed(cls.__mro__):
        if owner.__module__.startswith("ascemu."):
            names = {*vars(owner), *vars(owner).get("__annotations__", ()), *_assigned(owner)}
            found |= {name: owner for name in names if not name.startswith("_")}
    return found


def is_ascends(member, owner):
    """Whether an attribute is public because its class mirrors one of the vendor's, whatever the manual says."""
    return bool(re.match(r"ascemu\.(lang|host\.\w+_tiling)", owner.__module__)) and hasattr(owner, member)


def _assigned(cls):
    """What the methods of a class store in `self`. It reads the source, since a compiled module has no bytecode."""
    file = Path(sys.modules[cls.__module__].__file__)
    tree = ast.parse(file.with_name(f"{file.name.partition('.')[0]}.py").read_text("utf-8"))
    return [
        node.attr
        for definition in tree.body
        if isinstance(definition, ast.ClassDef) and definition.name == cls.__name__
        for node in ast.walk(definition)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", "") == "self"
    ]


def _is_function(value):
    return callable(value) and (inspect.isroutine(value) or hasattr(value, "__wrapped__"))


def _lines(path, value):
    if isinstance(value, enum.Enum):
        return [f"{path} = {value.value!r}" if type(value.value) in PLAIN else path]
    if type(value) in PLAIN:
        return [f"{path} = {value!r}"]
    is_record = isinstance(value, type) and not issubclass(value, enum.Enum | BaseException | list)
    if path.rpartition(".")[2] in HANDED_OUT or not (is_record or _is_function(value)):
        return [path]
    lines = []
    for form in forms(value):
        bare = [Parameter(p.name, p.kind, default=plain(p.default)) for p in form.parameters.values()]
        lines.append(f"{path}{Signature(bare)}".replace("=Ellipsis", "=..."))
    return lines


def describe(checkout):
    """Every name that a public module exports, with the attributes that are Ascend's or that the manual names."""
    pages = [checkout / "README.md", *checkout.glob("docs/**/*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages if "architecture" not in page.name)
    code = re.findall(r"```.*?```|`[^`]*`", text, re.S) + [
        p.read_text("utf-8") for p in checkout.glob("examples/**/*.py")
    ]
    documented = set(re.findall(r"\w+", " ".join(code)))
    described = {}
    for module_name, module in public_modules().items():
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module_name]
        named = [name for name in own if name[0] != "_" and (name in documented or name.endswith("_kernel"))]
        for name in sorted(getattr(module, "__all__", named)):
            path, value = f"{module_name}.{name}", getattr(module, name)
            if isinstance(value, type) and described.setdefault(value, path) != path:
                yield path
                continue
            yield from _lines(path, value)
            for member, owner in sorted(members(value).items()) if isinstance(value, type) else ():
                if member in getattr(value, "__members__", ()):
                    yield from _lines(f"{path}.{member}", value[member])
                elif is_ascends(member, owner) or member in documented:
                    attribute = getattr(value, member, None)
                    yield from (
                        _lines(f"{path}.{member}", attribute) if _is_function(attribute) else [f"{path}.{member}"]
                    )


if __name__ == "__main__":
    print(*describe(Path(sys.argv[1])), sep="\n")
