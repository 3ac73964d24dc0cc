"""The host layer as a C++ program sees it."""

from pathlib import Path

import pytest

from ascemu.cpp.whole import run
from support import findings

pytestmark = pytest.mark.usefixtures("cpp_compiler")
PROGRAM = Path(__file__).with_name("acl_program.asc")


def outcome(device, capfd, *arguments):
    """What the program prints, and the kind and marked lines of each finding."""
    assert run([PROGRAM], arguments) == 0
    marks = [(f.kind, {site.text.partition("// @")[2] for site in f.sites}) for f in findings(device)]
    return capfd.readouterr().out.strip(), marks


@pytest.mark.parametrize(
    ("name", "printed", "kind", "lines", "printed_when_repaired"),
    [
        ("pipeline", "0 0.0057", "stream-race", {"upload", "launch", "load"}, "42 0.0057"),
        ("refill", "5", "stream-race", {"upload", "refill"}, "21"),
        ("refill_part", "5", "stream-race", {"upload", "wait"}, "21"),
        ("early", "21", "stream-race", {"download", "read"}, "0"),
        ("free", "", "use-after-free", {"upload", "free"}, ""),
        ("leak", "", "leak", {"malloc"}, ""),
    ],
)
@pytest.mark.parametrize("repaired", [False, True])
def test_hazards(device, capfd, name, printed, kind, lines, printed_when_repaired, repaired):
    expected = (printed_when_repaired, []) if repaired else (printed, [(kind, lines)])
    assert outcome(device, capfd, name, *["repaired"] * repaired) == expected


def test_a_download_onto_the_source_of_an_upload_is_silent(device, capfd):
    assert outcome(device, capfd, "round_trip") == ("42", [])


def test_error_codes(device, capfd):
    printed, _ = outcome(device, capfd, "codes")
    assert dict(line.rsplit(" = ", 1) for line in printed.splitlines()) == {
        "aclInit(nullptr)": "100002",
        "aclrtSetDevice(1)": "107001",
        "aclrtMalloc(&pointer, 0, ANY)": "100000",
        "aclrtMalloc(&pointer, 1ull << 40, ANY)": "207001",
        "aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL)": "207001",
        'strstr(aclGetRecentErrMsg(), "no room") != nullptr': "1",
        "aclrtGetLastError(ACL_RT_THREAD_LEVEL)": "207001",
        "aclrtGetLastError(ACL_RT_THREAD_LEVEL) + 1": "1",
        "aclrtMalloc(&pointer, 8, ANY)": "107002",
        "before - after": str(96 + 64),
        "aclrtMemset(pointer, 999, 0, 999)": "107000",
        "aclrtFreeHost(pointer)": "107000",
        "aclrtFree(pointer)": "107000",
        "aclrtFree(nullptr)": "100000",
        "aclrtMemcpy(x, 4, pinned, 8, UP)": "107000",
        "aclrtMemcpy(x, 4, pinned, 0, UP)": "0",
        "aclrtMemcpyAsync(pinned, 4, pinned + 1, 4, ACL_MEMCPY_HOST_TO_HOST, a)": "207000",
        "aclrtDestroyStream(nullptr)": "100000",
        "aclrtStreamWaitEvent(a, plain) != 0": "1",
        "aclrtStreamWaitEvent(a, untimed)": "0",
        "aclrtResetEvent(untimed, a) != 0": "1",
        "aclrtResetEvent(flagged, a)": "0",
        "aclrtEventElapsedTime(&ms, plain, event)": "507000",
        "aclrtEventElapsedTime(&ms, untimed, untimed)": "107006",
        "aclrtSynchronizeStreamWithTimeout(b, 1)": "507046",
        "aclrtSynchronizeStreamWithTimeout(b, 2)": "0",
        "aclrtDestroyStreamForce(held)": "0",
        "aclrtSynchronizeStream(a)": "107003",
        "aclrtSynchronizeStream(a) + 0": "507035",
        "aclrtSynchronizeStream(a) + 1": "1",
        "aclrtSynchronizeDevice()": "507034",
        "aclrtMemsetAsync(x, 4, 0, 4, b)": "507035",
    }
    assert not any("the host would wait for ever" in finding.message for finding in device.findings)
    [refusal] = [finding for finding in device.findings if "aclrtSetDevice returns 107001" in finding.message]
    assert refusal.sites[0].text == "SHOW(aclrtSetDevice(1));"
