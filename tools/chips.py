"""`ascemu chips`."""

import argparse

from ascemu.emulator.hardware.chip import DEFAULT_CHIP, chip_names, load_chip
from ascemu.tools.process.status import CLEAN
from ascemu.tools.text import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command takes none."""


def main(options: argparse.Namespace) -> int:
    rows = [["chip", "cube cores", "vector cores", "MHz", "L2 MiB", "HBM GiB", "HBM GB/s"]]
    for chip in map(load_chip, chip_names()):
        sizes = chip.cube_cores, chip.vector_cores, chip.mhz, chip.l2_bytes >> 20, chip.hbm_bytes >> 30
        name = chip.name + (" (default)" if chip.name == DEFAULT_CHIP else "")
        rows.append([name, *(f"{number:g}" for number in (*sizes, chip.hbm_gb_per_s))])
    print(*table(rows), sep="\n")
    return CLEAN
