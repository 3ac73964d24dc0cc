"""The vector library's headers, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import special

from ascemu import cpp
from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.host import library_tiling as sizes
from support import findings


@pytest.fixture(scope="module")
def library(source):
    return source("library.cpp").load()


@pytest.fixture
def slots(device):
    yield np.random.default_rng(0).uniform(0.5, 3, (12, 256)).astype(np.float32)
    assert not findings(device)


def close(actual, expected):
    np.testing.assert_allclose(actual, np.ravel(expected), rtol=1e-5, atol=1e-5)


def test_functions_convert_to_plain_pointers(library, slots):
    library.Pointers[1](slots)
    close(slots[1], np.cos(slots[0]))
    close(slots[2], special.expit(slots[0]))


def test_batchnorm_and_groupnorm(library, slots):
    library.Norms[1](
        slots, sizes.batchnorm_tiling((8, 1, 32), 4, 4096), sizes.groupnorm_tiling((1, 8, 4, 8), 4, 4096, 2)
    )
    x, gamma, beta = slots[0].reshape(8, 32), slots[1, :8, None], slots[2, :8, None]
    close(slots[3], (x - x.mean(0)) / np.sqrt(x.var(0) + 0.25) * gamma + beta)
    groups = x.reshape(2, 128)
    normal = (groups - groups.mean(1)[:, None]) / np.sqrt(groups.var(1) + 0.25)[:, None]
    close(slots[6], normal.reshape(8, 32) * gamma + beta)


def test_flash_softmaxes(library, slots):
    library.Flash[1](slots)
    x = slots[0].reshape(8, 32)
    close(slots[3], special.softmax(x, 1))
    close(slots[8, :8], x.max(1))
    close(slots[7], np.exp(x - np.maximum(x.max(1), slots[2, :8])[:, None]))


def test_xor_sum_and_dropout(library, slots):
    words = slots[1:3].view(np.int16)
    words[:] = np.random.default_rng(1).integers(0, 64, words.shape)
    library.Bits[1](slots)
    assert slots[3].view(np.int16)[0] == (words[0] ^ words[1]).sum()
    close(slots[4], 2 * slots[0] * np.unpackbits(slots[1].view(np.uint8), count=256, bitorder="little"))


def test_a_sort_for_later_chips_is_refused(library, slots):
    with pytest.raises(NotEmulated, match="Sort with a count"):
        library.CountedSort[1](slots)


def test_calculators(source, device, capfd):
    assert cpp.run(source("library.cpp").path, []) == 0
    answers = [int(word) for word in capfd.readouterr().out.split()]
    assert answers == [1, 6656, 1280, 0, 8, 1600, 448, 4, 768, 2, 2048, 2048, 1, 0, 2, 0, 1, 136, 1, 0, 32]
