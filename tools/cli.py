"""The `ascemu` command."""

import runpy
import sys

from ascemu.host import Device, settings


def main() -> int:
    devices: list[Device] = []
    sys.argv = sys.argv[2:]
    with settings.applied(settings.Settings(collect=True, on_device=devices.append)):
        runpy.run_path(sys.argv[0], run_name="__main__")
    findings = [finding for device in devices for finding in device.findings]
    print(*findings, sep="\n", file=sys.stderr)
    return any(finding.severity == "error" for finding in findings)
