"""The pytest plugin. pytest loads it in every project, so it imports none of the emulator until a test does."""

import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ascemu.host import Device
    from ascemu.host.base_device import BaseDevice

_DEVICES = pytest.StashKey[list["BaseDevice"]]()
_COUNTS = pytest.StashKey[dict[int, int]]()
_SECTION = "ascemu findings"
_MARKER_OPTIONS = ("chip", "auto_sync", "suppress", "timing_only", "fresh_memory", "explain")
_MOST_LISTED = 10


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascemu", "the Ascend emulator")
    group.addoption("--ascemu", action="store_true", help="make `import asc` mean the emulator")
    group.addoption("--ascemu-chip", metavar="NAME|FILE", help="the chip of every emulated device")
    group.addoption(
        "--ascemu-fresh-memory", choices=("poison", "zero"), help="what unwritten GM and pinned memory hold"
    )
    group.addoption("--ascemu-collect", action="store_true", help="list error findings instead of failing on them")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may import `asc`, so this cannot wait for pytest_configure."""
    if early_config.known_args_namespace.ascemu:
        _alias_asc(early_config)


def _alias_asc(config: pytest.Config) -> None:
    from ascemu.lang import compat
    from ascemu.tools.run import aliases

    aliases.install()
    config.add_cleanup(compat.uninstall)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"ascemu({', '.join(_MARKER_OPTIONS)}): settings for the test's emulated devices"
    )
    if config.option.ascemu:
        _alias_asc(config)
    if config.option.ascemu_chip is not None or config.option.ascemu_collect or config.option.ascemu_fresh_memory:
        import attrs

        from ascemu.emulator.hardware.chip import load_chip
        from ascemu.host import UsageError, settings

        try:
            chip = None if config.option.ascemu_chip is None else load_chip(config.option.ascemu_chip)
        except UsageError as error:
            raise pytest.UsageError(f"--ascemu-chip: {error.message}") from None
        stack = ExitStack()
        changes = {"chip": chip, "collect": config.option.ascemu_collect, "default_device": None}
        changes["fresh_memory"] = config.option.ascemu_fresh_memory
        stack.enter_context(settings.applied(attrs.evolve(settings.active(), **changes)))
        config.add_cleanup(stack.close)


@pytest.fixture(autouse=True)
def _ascemu_settings(request: pytest.FixtureRequest) -> Iterator[None]:
    """Gives the test a default device of its own, and notes every device that it makes."""
    markers = list(request.node.iter_markers("ascemu"))
    if not (markers or "ascemu.host" in sys.modules or {"ascemu_device", "ascemu_npu"} & {*request.fixturenames}):
        yield
        return
    import attrs

    from ascemu.host import settings

    outer = settings.active()
    options: dict[str, Any] = {}
    for marker in reversed(markers):
        if marker.args or marker.kwargs.keys() - _MARKER_OPTIONS:
            pytest.fail(f"the ascemu marker takes only the keywords {', '.join(_MARKER_OPTIONS)}", pytrace=False)
        options |= marker.kwargs
    rules = options.get("suppress", ())
    options["suppress"] = (*outer.suppress, *([rules] if isinstance(rules, str) else rules))
    devices = request.node.stash[_DEVICES] = list(outer.entered)

    def adopt(device: "BaseDevice") -> None:
        devices.append(device)
        if outer.on_device is not None:
            outer.on_device(device)

    own = attrs.evolve(outer, default_device=None, entered=list(outer.entered), on_device=adopt, **options)
    own.outlasted_by = outer.outlasted_by or outer
    with settings.applied(own), _sharing(request.node, own.suppress, outer.suppress):
        yield
    del request.node.stash[_DEVICES]


@contextmanager
def _sharing(item: pytest.Item, rules: tuple[str, ...], usual_rules: tuple[str, ...]) -> Iterator[None]:
    """Lends a test the device that holds torch's tensors, so that no other test answers for what it does there."""
    from ascemu.host import lasting

    if device := lasting.existing():
        item.stash[_COUNTS] = {id(finding): finding.count for finding in device.findings}
        device.machine.findings.suppress_only(rules)
    yield
    if device := lasting.existing():
        _finish(device)  # Only a test that has failed leaves anything.
        device.machine.findings.suppress_only(usual_rules)


@pytest.fixture
def ascemu_device(_ascemu_settings: None) -> "Device":
    """The fresh emulated device that this test's launches run on."""
    from ascemu.host import current_device

    return current_device()


@pytest.fixture
def ascemu_npu(_ascemu_settings: None) -> "Device":
    """The device that holds torch's npu tensors and runs extensions. All tests share it."""
    from ascemu.host import lasting

    return lasting.device()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """Runs what a passing test left queued, so that an error there fails it too."""
    devices = item.stash.get(_DEVICES, None)
    if devices is None and "ascemu.host" in sys.modules:  # this test was the first to import it
        from ascemu.host import settings

        devices = list(filter(None, [settings.active().default_device]))
    shared = sys.modules["ascemu.host.lasting"].existing() if "ascemu.host.lasting" in sys.modules else None
    before = item.stash.get(_COUNTS, {})
    for device in dict.fromkeys(filter(None, [*(devices or ()), shared])):
        from ascemu.emulator.diagnostics.findings import abridged

        if item.config.option.ascemu_collect or not device.collect:
            if failure := _finish(device):
                pytest.fail(f"in work that the test left queued:\n{failure}", pytrace=False)
            for finding, text in abridged([f for f in device.findings if f.count != before.get(id(f))]):
                if finding.severity == "warning" or (finding.severity == "error" and device.collect):
                    item.add_report_section("call", _SECTION, text)


def _finish(device: "BaseDevice") -> str | None:
    try:
        device.synchronize()
    except Exception as error:
        from ascemu.tools.views.tracebacks import describe

        return describe(error)
    return None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Keeps the emulator's frames out of the traceback of an error that is the user's."""
    errors = sys.modules.get("ascemu.emulator.diagnostics.errors")
    if errors and call.excinfo and errors.is_users(call.excinfo.value) and not item.config.option.fulltrace:
        from ascemu.tools.views.tracebacks import users_frames

        error = call.excinfo.value
        if (traceback := users_frames(call.excinfo.tb)) is not None:
            call.excinfo = pytest.ExceptionInfo.from_exc_info((type(error), error.with_traceback(traceback), traceback))
    yield


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Lists the findings of the tests that passed, each once."""
    tests: dict[str, tuple[str, list[str]]] = {}
    for report in terminalreporter.stats.get("passed", ()):
        for title, text in getattr(report, "sections", ()):
            if _SECTION in title:
                heading, _, lines = text.partition("\n")
                tests.setdefault(heading.split()[1].rstrip(":") + lines, (text, []))[1].append(report.nodeid)
    if tests:
        from ascemu.tools.text import printable_lines

        terminalreporter.section(_SECTION, yellow=True)
        for text, names in list(tests.values())[:_MOST_LISTED]:
            others = f" and {len(names) - 1} more" if len(names) > 1 else ""
            terminalreporter.line(printable_lines(f"{names[0]}{others}\n{text}\n"))
        if len(tests) > _MOST_LISTED:
            terminalreporter.line(f"and {len(tests) - _MOST_LISTED} more; -rP lists every test's")
