"""A record that has gone to another process says all that it said."""

import pytest

from ascemu import host
from ascemu.host import settings
from ascemu.tools.advice import Study, advise
from ascemu.tools.execute import records
from ascemu.tools.exports import perfetto, results
from ascemu.tools.report import page
from ascemu.tools.run.recorder import RunRecorder
from shipped import SMALL_RUNS


def outputs(run, path):
    run.advice.update({launch: advise(Study(launch)) for launch in run.launches})
    for module in (results, perfetto, page):
        module.write(run, path)
        yield path.read_text()


@pytest.mark.parametrize("name", SMALL_RUNS)
def test_a_record_gives_the_same_files(name, tmp_path):
    recorder = RunRecorder()
    with (
        settings.applied(settings.Settings(on_device=recorder.add_device, on_launch=recorder.add_launch)),
        host.Device(),
    ):
        SMALL_RUNS[name]()
    run = recorder.run(name)
    records.write(tmp_path / "record", run, 3)
    copy, status = records.read(tmp_path / "record")
    assert status == 3 and run.launches
    assert [*outputs(copy, tmp_path / "out")] == [*outputs(run, tmp_path / "out")]
