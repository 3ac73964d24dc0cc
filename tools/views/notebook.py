"""What a launch shows in a notebook. It has no script, so it also shows where notebooks are only viewed."""

from ascemu.host import Launch
from ascemu.tools.record import LaunchRecord
from ascemu.tools.text import markup
from ascemu.tools.views import picture, summary


def launch_html(launch: Launch) -> str:
    """`Launch._repr_html_` finds this through the entry point in pyproject.toml."""
    launch.trace  # noqa: B018  # waits for it
    record = LaunchRecord.of(launch)
    findings = [finding for finding in launch.stream.device.findings if finding.launch == record.number]
    lines = "\n".join(map(markup, summary.finding_lines(findings, more="see device.findings")))
    return f"<div>{picture.draw(record)}{f'<pre>{lines}</pre>' if lines else ''}</div>"
