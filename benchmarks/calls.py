"""What the forms of a vector call cost, over the count form of Add on whole tensors.

Times are process CPU time for a launch of many calls, checks and trace on, less that of the same launch with none.
Each ratio is the median over interleaved rounds.
"""

import argparse
import statistics
from collections.abc import Callable

from speed import seconds

import ascemu.lang as asc
from ascemu import host

CALLS = 1500
COUNT = 128
#: A tensor has room for a view at a new address in every call.
LENGTH = 8 * CALLS + COUNT

Form = Callable[[asc.LocalTensor, asc.LocalTensor, asc.LocalTensor, int], None]


def count_form(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, calls: int) -> None:
    for _ in range(calls):
        asc.add(z, x, y, COUNT)


def count_form_on_views(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, calls: int) -> None:
    for _ in range(calls):
        asc.add(z[64], x[64], y[64], COUNT)


def mask_form_on_views(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, calls: int) -> None:
    strides = asc.BinaryRepeatParams()
    for _ in range(calls):
        asc.add(z[64], x[64], y[64], 64, COUNT // 64, strides)


def mask_in_the_register(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, calls: int) -> None:
    strides = asc.BinaryRepeatParams()
    asc.set_mask_count()
    asc.set_vector_mask(COUNT, asc.float32, asc.MaskMode.COUNTER)
    for _ in range(calls):
        asc.add(z, x, y, asc.MASK_PLACEHOLDER, 1, strides, False)
    asc.set_mask_norm()
    asc.reset_mask()


def new_addresses(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, calls: int) -> None:
    strides = asc.BinaryRepeatParams()
    for at in range(0, 8 * calls, 8):
        asc.add(z[at], x[at], y[at], 64, COUNT // 64, strides)


FORMS: dict[str, Form] = {
    "the count form on three views": count_form_on_views,
    "the mask form on three views": mask_form_on_views,
    "counter mode, with the mask in its register": mask_in_the_register,
    "the mask form on three views at new addresses": new_addresses,
}


def cost(form: Form) -> float:
    """Each launch has a new device, so that no address has been seen before."""

    def launch(calls: int) -> float:
        def kernel(block: object) -> None:
            z, x, y = (asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 4 * LENGTH * n, LENGTH) for n in range(3))
            asc.duplicate(x, 1.0, LENGTH)
            asc.duplicate(y, 2.0, LENGTH)
            form(z, x, y, calls)

        with host.Device() as device:
            return seconds(lambda: host.Launch(device.default_stream, "calls", kernel, 1).wait())

    return (launch(CALLS) - launch(0)) / CALLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    print(f"Add, the count form: {statistics.median(cost(count_form) for _ in range(rounds)) * 1e6:.1f} us a call")
    for name, form in FORMS.items():
        cost(form)
        print(f"Add, {name}: {statistics.median(cost(form) / cost(count_form) for _ in range(rounds)):.2f} x")


if __name__ == "__main__":
    main()
