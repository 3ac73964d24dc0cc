"""Every name that release e55eaf1 exported or documented is still there, and takes the calls that it took."""

import ast
import functools
import re
from pathlib import Path

import pytest

import interface
from ascemu import host
from interface import accepts, forms, parse, plain

RELEASE = Path(__file__).with_name("e55eaf1")
LINES = (RELEASE / "names.txt").read_text("utf-8").splitlines()
MODULES = interface.public_modules()
members = functools.cache(interface.members)


def module_of(line):
    return max((name for name in MODULES if line.startswith(f"{name}.")), key=len, default="ascemu")


def breach(line):
    """What is wrong with today's code by one recorded line, or None."""
    path, parameters, constant = re.fullmatch(r"([\w.]+)(?:\((.*)\)| = (.*))?", line).groups()
    value = MODULES[module_of(line)]
    for name in path.removeprefix(f"{module_of(line)}.").split("."):
        if not hasattr(value, name):
            is_set_on_objects = line == path and isinstance(value, type) and name in members(value)
            return None if is_set_on_objects else "it is gone"
        value = getattr(value, name)
    if constant is not None and plain(getattr(value, "value", value)) != ast.literal_eval(constant):
        return f"it is now {value!r}"
    known = [] if parameters is None else forms(value)
    if known and not any(accepts(form, parse(parameters)) for form in known):
        return f"it now takes {' or '.join(map(str, known))}"
    return None


@pytest.mark.parametrize("module", sorted({module_of(line) for line in LINES}))
def test_names(module):
    found = [f"{line}: {why}" for line in LINES if module_of(line) == module and (why := breach(line))]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [
        ("host.split_elements(total_elements, cores)", True),  # a parameter with a default was added
        ("host.split_elements(total_elements)", False),  # one without was added
        ("host.split_elements(cores, total_elements)", False),
        ("host.split_elements(total, cores)", False),
        ("host.split_elements(total_elements, cores=1)", False),
        ("host.split_elements(total_elements, cores, element_bytes=2)", False),
        ("host.split_elements(total_elements, cores, *, element_bytes=4)", True),
        ("host.Device.create_event(self, resettable=False)", False),  # it takes that by keyword only
        ("lang.add(dst, src0, src1, count)", True),
        ("lang.add(dst, src0, src1, length)", False),
        ("host.Device.findings", True),
        ("host.Device.verdicts", False),
        ("host.KernelType.AIC_ONLY = 2", False),
    ],
)
def test_a_change_that_would_break_a_program_is_seen(line, is_kept):
    assert (breach(f"ascemu.{line}") is None) is is_kept


def test_what_the_calculators_return():
    split = host.split_elements(20, 2, 4)
    assert (list(split.offsets), sum(split.counts), split.used_cores) == ([0, split.counts[0]], 20, 2)
    size, factor = host.digamma_tmp_size((64,), 4), host.digamma_tmp_factor(4)
    assert size.max_bytes >= size.min_bytes > 0 and factor.max_live_nodes > 0 and factor.extra_bytes >= 0


def test_chips_and_kinds_of_finding():
    kinds = (RELEASE / "kinds.txt").read_text().split()
    for chip in (RELEASE / "chips.txt").read_text().split():
        assert host.Device(chip, suppress=kinds).chip.name == chip


def test_the_modules_import_by_their_full_paths():
    import ascemu.lang.lib.host
    import ascemu.lang.lib.runtime as runtime
    import ascemu.lang.runtime.config as config

    assert runtime is ascemu.lang.lib.runtime and isinstance(runtime.get_soc_version(), config.Platform)
