"""Rank 1 is killed in a loop of all-reduces, and leaves a child with all of its files open."""

import os
import signal
import time

import torch
import torch.distributed as dist
from ranks import FOLDER, RANK, RANKS

torch.cuda.set_device(RANK % torch.cuda.device_count())
dist.init_process_group("nccl", f"file://{FOLDER}/store", rank=RANK, world_size=RANKS)
for step in range(100):
    if RANK == 1 and step == 20:
        if os.fork() == 0:
            while FOLDER.exists():
                time.sleep(0.1)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGKILL)
    tensor = torch.ones(1000, device="cuda")
    dist.all_reduce(tensor)
    assert tensor.tolist() == [RANKS] * 1000, "no sum"
