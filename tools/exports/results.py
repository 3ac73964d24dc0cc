"""`--json`: a run's launches and findings."""

import json
from pathlib import Path
from typing import Any, Final

from ascemu.tools.record import LaunchRecord, RunRecord

FORMAT: Final = 1


def write(run: RunRecord, path: Path) -> None:
    document = {
        "format": FORMAT,
        "program": run.program,
        "chip": run.chip.name,
        "launches": [_launch(launch) | _advice(run, launch) for launch in run.launches],
        "findings": [finding.as_dict() for finding in run.findings],
        "suppressed": run.suppressed,
    }
    with path.open("w", encoding="utf-8") as file:
        json.dump(document, file, indent=1, default=int)  # findings may hold NumPy's integers
        file.write("\n")


def _advice(run: RunRecord, launch: LaunchRecord) -> dict[str, Any]:
    return {"advice": [advice.as_dict() for advice in run.advice[launch]]} if launch in run.advice else {}


def _launch(launch: LaunchRecord) -> dict[str, Any]:
    return {
        "kernel": launch.kernel,
        "block_dim": launch.block_dim,
        "cycles": launch.cycles,
        "task_us": launch.task_us,
        "launch_overhead_us": launch.overhead_us,
        "first_launch_extra_us": launch.chip.first_launch_us,
        "pipes_us": {pipe: cycles / launch.chip.mhz for pipe, cycles in launch.busy_cycles.items()},
        "limiting_pipe": launch.limiting_pipe,
        "estimated_share": launch.estimated_share,
        "uncalibrated": launch.uncalibrated,
        "error_range": launch.error_range._asdict(),
        "instructions": launch.instructions,
        "stopped": launch.failed,
        "kernel_type": launch.kernel_type.name,
        "chip": launch.chip.name,
        "device": launch.device,
        "stream": launch.stream,
        "start_cycle": launch.trace.start,
        "site": launch.site.as_dict(),
        "arguments": arguments(launch),
    }


def arguments(launch: LaunchRecord) -> list[dict[str, Any]]:
    return [
        {"name": name, "shape": list(map(int, shape)), "dtype": dtype}
        for name, (shape, dtype) in launch.arguments.items()
    ]
