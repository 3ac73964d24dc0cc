"""Which of the ordinary kernels are set aside: no parameter may be chosen by looking at their error."""

import csv
import hashlib
from pathlib import Path

ORDINARY = Path(__file__).with_name("ordinary.csv")
SEED = 2201


def set_aside() -> frozenset[str]:
    """A third of the published kernels, whole, whether or not they can be run here."""
    with ORDINARY.open(newline="", encoding="utf-8") as file:
        kernels = {row["kernel"] for row in csv.DictReader(file)}
    drawn = sorted(kernels, key=lambda kernel: hashlib.sha256(f"{SEED} {kernel}".encode()).digest())
    return frozenset(drawn[: len(drawn) // 3])
