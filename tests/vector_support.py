"""A slow model of the vector unit, one lane at a time in Python numbers, and a way to run a call beside it."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

import ascemu.lang as asc
from support import fence, findings, launch

REGION = 4096
#: Where the tests put the destination and up to three other tensors.
DST, A, B, C = (n * REGION for n in range(4))
#: Strides that are drawn at random may make repeats overwrite each other.
COLLIDING = ("narrowing",)
FORMATS = {asc.float16: (11, -14, 15), asc.bfloat16: (8, -126, 127), asc.float32: (24, -126, 127)}


class Image:
    """The first bytes of UB."""

    def __init__(self, seed=0, size=4 * REGION):
        self.rng = np.random.default_rng(seed)
        self.bytes = self.rng.integers(0, 256, size, dtype=np.uint8)

    def array(self, dtype, address, count=None):
        size = REGION if count is None else count * dtype.numpy.itemsize
        return self.bytes[address : address + size].view(dtype.numpy)

    def put(self, dtype, address, values):
        self.array(dtype, address, len(values))[:] = values
        return self

    def fill(self, dtype, *addresses, low=-8, high=8):
        """Floats become moderate numbers. Integers stay as random as they are."""
        for address in addresses if dtype.is_float() else ():
            region = self.array(dtype, address)
            region[:] = self.rng.uniform(low, high, len(region))
        return self

    def get(self, dtype, address):
        value = self.array(dtype, address, 1)[0]
        return float(value) if dtype.is_float() else int(value)

    def set(self, dtype, address, value):
        self.array(dtype, address, 1)[0] = rounded(value, dtype) if dtype.is_float() else wrapped(value, dtype)

    def run(self, body, expect=(), allow=(), spoilt=(), **options):
        """Runs `body(at)` on a copy, where `at(dtype, address)` is a tensor, and returns UB as it is afterwards.

        Kinds of finding to `allow` may come or not. Each (address, size) that is `spoilt` is zeroed, and unchecked.
        """
        after = Image()
        after.bytes = self.bytes.copy()
        size, after.spoilt = len(self.bytes), spoilt

        def kernel(memory):
            whole = asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, 0, size)
            asc.data_copy(whole, memory, size)
            fence()
            body(lambda dtype, address: whole[address:].reinterpret_cast(dtype))
            for address, length in spoilt:
                asc.duplicate(whole[address:].reinterpret_cast(asc.uint16), 0, length // 2)
            fence()
            asc.data_copy(memory, whole, size)

        after.findings = findings(launch(kernel, after.bytes, **options))
        assert sorted({finding.kind for finding in after.findings} - set(allow)) == sorted(expect), after.findings
        return after

    def check(self, other):
        for address, length in other.spoilt:
            self.bytes[address : address + length] = 0
        np.testing.assert_array_equal(other.bytes, self.bytes)


def wrapped(value, dtype):
    low = -(1 << dtype.bits - 1) if dtype.is_signed() else 0
    return (value - low) % (1 << dtype.bits) + low


def clamped(value, dtype):
    low = -(1 << dtype.bits - 1) if dtype.is_signed() else 0
    return min(max(value, low), low + (1 << dtype.bits) - 1)


def whole(value, mode="RINT"):
    """A finite number rounded to an integer, exactly."""
    numerator, denominator = value.as_integer_ratio()
    below, rest = divmod(numerator, denominator)
    if not rest:
        return below
    over = 2 * rest - denominator
    return below + {
        "FLOOR": False,
        "CEIL": True,
        "TRUNC": value < 0,
        "ODD": below % 2 == 0,
        "ROUND": over > 0 or (over == 0 and value > 0),
    }.get(mode, over > 0 or (over == 0 and below % 2 == 1))


def rounded(value, dtype, mode="RINT"):
    """A number rounded to a floating-point type as IEEE 754 says."""
    if not value or not math.isfinite(value):
        return float(value)
    precision, least, most = FORMATS[dtype]
    exponent = abs(value).bit_length() - 1 if isinstance(value, int) else math.frexp(value)[1] - 1
    step = max(exponent, least) - precision + 1
    scaled = math.ldexp(value, -step) if isinstance(value, float) else value / Fraction(2) ** step
    result, largest = abs(math.ldexp(whole(scaled, mode), step)), math.ldexp(2**precision - 1, most - precision + 1)
    if result > largest:
        result = largest if mode in ("TRUNC", "ODD", "FLOOR" if value > 0 else "CEIL") else math.inf
    return math.copysign(result, value)


class Walk(NamedTuple):
    """One way to call an instruction. `amount` is a count, a number of lanes or a bit mask, as `form` says."""

    form: str
    amount: int
    repeats: int
    strides: list[tuple[int, int]]
    width: int

    def lanes(self):
        """The (repeat, lane) of everything that is on."""
        if self.form in ("count", "counter"):
            return [divmod(n, self.width) for n in range(self.amount)]
        bits = self.amount if self.form in ("bits", "register") else (1 << self.amount) - 1
        return [(repeat, lane) for repeat in range(self.repeats) for lane in range(self.width) if bits >> lane & 1]

    def address(self, operand, dtype, repeat, lane):
        if self.form == "count":
            return (repeat * self.width + lane) * dtype.bits // 8
        (block_stride, repeat_stride), (block, byte) = self.strides[operand], divmod(lane * dtype.bits // 8, 32)
        return 32 * (repeat * repeat_stride + block * block_stride) + byte

    def overwrites(self, to, of):
        """Whether two repeats write one place from different elements."""
        sources = {}
        for repeat, lane in self.lanes():
            read = tuple(self.address(n, of, repeat, lane) for n in range(1, len(self.strides)))
            sources.setdefault(self.address(0, to, repeat, lane), set()).add(read)
        return any(len(reads) > 1 for reads in sources.values())

    def params(self):
        make = asc.BinaryRepeatParams if len(self.strides) == 3 else asc.UnaryRepeatParams
        return make(*[block for block, _ in self.strides], *[repeat for _, repeat in self.strides])

    def call(self, counted, masked):
        """Calls `counted(count)` or `masked(mask, repeats, **keywords)`."""
        words = [self.amount & 2**64 - 1, self.amount >> 64]
        if self.form == "count":
            counted(self.amount)
        elif self.form == "register":
            asc.set_vector_mask(*words[::-1], dtype=asc.float16, mode=asc.MaskMode.NORMAL)
            masked(asc.MASK_PLACEHOLDER, self.repeats, is_set_mask=False)
            asc.reset_mask()
        elif self.form == "counter":
            asc.set_mask_count()
            masked(words, 1)
            asc.set_mask_norm()
        else:
            masked(words if self.form == "bits" else self.amount, self.repeats)


FORMS = ("bits", "count", "leading", "counter", "register")


@st.composite
def walks(draw, width, operands, forms=FORMS, apart=False, salt=0):
    """With `apart`, the destination's repeats share no block. Plain strides are common, since they take short cuts."""
    rng = np.random.default_rng([draw(st.integers(0, 2**32)), salt])
    form = forms[rng.integers(len(forms))]
    amount = int(rng.integers(4 * width + 1))
    if form in ("bits", "register"):
        amount = int.from_bytes(rng.bytes(width // 8), "little") >> int(rng.choice([0, 0, width // 2]))
    elif form == "leading":
        amount = int(rng.choice([width, rng.integers(width + 1), rng.integers(17)]))
    plain_blocks, plain_repeats = rng.random(2) < 0.4
    strides = [
        (1 if plain_blocks else int(rng.integers(n == 0, 4)), 8 if plain_repeats else int(rng.integers(25)))
        for n in range(operands)
    ]
    if apart:
        strides[0] = strides[0][0], 8 * strides[0][0] + int(rng.integers(2))
    return Walk(form, amount, int(rng.integers(1, 5)), strides, width)
