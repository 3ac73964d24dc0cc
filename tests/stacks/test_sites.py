"""A site is a call stack, from Python's frames or from frames that a front end gives."""

import importlib.util
import pickle

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.sites import Frame
from ascemu.tools.views import tracebacks
from support import E, fence, findings, launch, ub

STACK = [Frame("/lib/copy.hpp", 5, "Copy", True), Frame("/my/k.cpp", 3, "Store"), Frame("/my/k.cpp", 13, "k")]


def stacks_in(kernel):
    """The functions, as far out as the kernel, on the stack of each tensor that a kernel keeps."""
    tensors = []
    launch(lambda: kernel(tensors.append))
    return [[frame.function for frame in sites.location(tensor.site).frames][:-2] for tensor in tensors]


def tensor():
    return asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 8)


def test_a_site_leads_with_the_users_frame_and_is_still_a_pair():
    site = sites.location(sites.site_of_stack(STACK))
    file, line = site
    assert (file, line) == site == ("/my/k.cpp", 3) and hash(site) == hash((file, line))
    assert (str(site), site.with_callers) == ("k.cpp:3", "k.cpp:3 from k.cpp:13")
    assert site._asdict() == {"file": file, "line": 3}
    assert (site.within, site.callers) == ((STACK[0],), (STACK[2],))
    assert pickle.loads(pickle.dumps(site)).frames == tuple(STACK)
    assert site._replace(line=4).frames == (Frame(file, 4, ""),)


def test_equal_stacks_share_a_number_and_others_do_not():
    other = [*STACK[:2], Frame("/my/k.cpp", 10, "k")]
    assert sites.site_of_stack(STACK) == sites.site_of_stack(list(STACK)) != sites.site_of_stack(other)
    assert sites.site_of_stack([]) == sites.UNKNOWN


def test_with_no_frame_of_the_users_the_innermost_leads():
    site = sites.location(sites.site_of_stack([frame._replace(is_library=True) for frame in STACK]))
    assert site.with_callers == "copy.hpp:5 from k.cpp:3 from k.cpp:13"


@pytest.mark.parametrize("own", [0, 24, 25, 100, 199])
def test_a_very_deep_stack_keeps_its_ends_and_the_users_frame(own):
    frames = [Frame("deep.h", n + 1, f"f{n}", n != own) for n in range(200)]
    site = sites.location(sites.site_of_stack(frames))
    assert len(site.frames) == sites.MOST_FRAMES and site.line == own + 1
    assert (site.frames[0], site.frames[-1]) == (frames[0], frames[-1])
    assert len(site.listing()) <= 13


def test_a_call_from_another_language_has_exactly_that_site():
    site = sites.site_of_stack(STACK)
    assert sites.called_from(site, sites.caller)() == site
    with pytest.raises(UsageError) as caught:
        sites.called_from(site, host.Device)("no such chip")
    assert caught.value.site == site
    frames = [line.strip() for line in tracebacks.describe(caught.value).splitlines() if line.startswith("  File")]
    assert frames[1:] == [f'File "{f.file}", line {f.line}, in {f.function}' for f in STACK[::-1]]


def test_an_interrupt_from_no_known_line_is_told_once():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        sites.called_from(0, interrupt)()
    copy = KeyboardInterrupt()
    copy.__cause__ = KeyboardInterrupt()
    assert "<unknown>" in tracebacks.describe(caught.value, full=True)
    assert "<unknown>" not in tracebacks.describe(caught.value)
    assert tracebacks.describe(copy) == "KeyboardInterrupt"


def test_helpers_generators_and_comprehensions():
    def tiles():
        yield tensor()
        yield tensor()

    def resume(source):
        return next(source)

    def kernel(keep):
        source = tiles()
        keep(next(source))
        keep(resume(source))
        keep(*[tensor() for _ in range(1)])

    assert stacks_in(kernel) == [
        ["tensor", "tiles", "kernel"],
        ["tensor", "tiles", "resume", "kernel"],
        ["tensor", "kernel"],
    ]


def test_recursion_is_folded():
    def descend(depth):
        return descend(depth - 1) if depth else tensor()

    def kernel(keep):
        for depth in (1, 2, 300):
            keep(descend(depth))

    assert stacks_in(kernel) == [["tensor", "descend", "kernel"]] * 3


def test_a_wrapper_around_both_the_kernel_and_a_helper_ends_no_stack(device):
    made = []

    def traced(function):
        def wrapper(*arguments):
            made.append(asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 8))
            return function(*arguments)

        return wrapper

    host.Launch(device.default_stream, "k", traced(lambda block: traced(int)()), 1).wait()
    names = [[frame.function for frame in sites.location(one.site).frames] for one in made]
    assert names == [["wrapper"], ["wrapper", "<lambda>", "wrapper"]]


def test_the_hosts_stack_ends_at_the_test_runner():
    def helper():
        return sites.location(sites.caller())

    assert [frame.function for frame in helper().frames] == ["helper", "test_the_hosts_stack_ends_at_the_test_runner"]


@pytest.mark.parametrize(("folder", "leads"), [("site-packages", "kernel"), ("mine", "store")])
def test_an_installed_package_does_not_lead(tmp_path, folder, leads):
    path = tmp_path / folder / "stores.py"
    path.parent.mkdir()
    path.write_text("import ascemu.lang as asc\ndef store(z, t):\n    asc.data_copy(z, t, 8)\n")
    spec = importlib.util.spec_from_file_location("stores", path)
    spec.loader.exec_module(stores := importlib.util.module_from_spec(spec))

    def kernel(z):
        local = ub(asc.float32, 8)
        asc.duplicate(local, 1, 8)
        stores.store(z, local)  # store
        fence(E.MTE3_V)

    (race,) = findings(launch(kernel, np.zeros(8, np.float32)))
    assert race.sites[1].frame.function == leads and "stores.py:3" in str(race)
    assert "stores.py" not in race.repair
    assert ("within" in race.as_dict()["sites"][1]) == (folder == "site-packages")
