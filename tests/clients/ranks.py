"""What the client programs share. They run under mpirun, and know nothing of the plugin.

Each takes an empty folder as its first argument, through which the ranks find each other.
"""

import os
import random
import sys
import time
from pathlib import Path

RANK = int(os.environ["OMPI_COMM_WORLD_RANK"])
RANKS = int(os.environ["OMPI_COMM_WORLD_SIZE"])
FOLDER = Path(sys.argv[1])


def from_rank_zero(make_bytes):
    letter = FOLDER / "letter"
    if RANK == 0:
        (FOLDER / "draft").write_bytes(make_bytes())
        (FOLDER / "draft").rename(letter)
    while not letter.exists():
        time.sleep(0.01)
    return letter.read_bytes()


def values(rank, count, seed):
    """Whole numbers, whose sum is exact in every type and order."""
    return random.Random(seed * 100 + rank).choices(range(-15, 16), k=count)


def reduced(count, seed, reduce=sum, ranks=None):
    ranks = ranks or range(RANKS)
    return [reduce(column) for column in zip(*(values(rank, count, seed) for rank in ranks))]
