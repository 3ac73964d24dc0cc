"""Upload, compute and download in chunks: first on one stream, then on three that overlap.

`ascemu run --trace trace.json examples/overlap_streams.py` saves both timelines for Perfetto.
"""

import numpy as np

from ascemu import host
from ascemu.kernels.add import launch_add

CHUNKS, LENGTH = 8, 1 << 18
COLUMNS = 72


def double(device, values, upload, compute, download):
    """Doubles each row of `values`. Events hand a row from one stream to the next."""
    source, result = device.pinned(values.shape, np.float32), device.pinned(values.shape, np.float32)
    x, z = device.empty(values.shape, np.float32), device.empty(values.shape, np.float32)
    source[:] = values
    ready = device.create_event()
    for chunk in range(CHUNKS):
        upload.copy(x[chunk], source[chunk])
        upload.record(ready)
        compute.wait(ready)
        launch_add(x[chunk], x[chunk], z[chunk], compute, cores=8)
        compute.record(ready)
        download.wait(ready)
        download.copy(result[chunk], z[chunk])
    download.synchronize()
    return result.numpy()


def draw(device, cycles_per_column):
    data = [transfer for transfer in device.transfers if transfer.size_bytes == 4 * LENGTH]
    rows = {kind: [transfer for transfer in data if transfer.kind == kind] for kind in ("upload", "download")}
    for name, spans in (("upload", rows["upload"]), ("compute", device.launches), ("download", rows["download"])):
        cells = [" "] * (COLUMNS + 1)
        for chunk, span in enumerate(spans):
            for column in range(int(span.start / cycles_per_column), int(span.end / cycles_per_column) + 1):
                cells[column] = str(chunk)
        print(f"  {name:9}{''.join(cells)}".rstrip())


if __name__ == "__main__":
    values = np.arange(CHUNKS * LENGTH, dtype=np.float32).reshape(CHUNKS, LENGTH)
    with host.Device() as one:
        assert np.array_equal(double(one, values, *[one.default_stream] * 3), 2 * values)
    with host.Device() as three:
        assert np.array_equal(double(three, values, *(three.create_stream() for _ in range(3))), 2 * values)
    for title, device in (("one stream", one), ("three streams", three)):
        print(f"{title}: {device.now / device.chip.mhz:.0f} us")
        draw(device, one.now / COLUMNS)
    print(f"overlap makes it {one.now / three.now:.1f} times as fast")
