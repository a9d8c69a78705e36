"""An ordinary torch.distributed program, which knows nothing of the plugin.

It makes 9 small all-reduces and 1 large one on the world, and checks each result.
usage: mpirun python3 torch_all_reduce.py RENDEZVOUS_FILE
"""

import os
import sys

import torch
import torch.distributed as dist

RANK = int(os.environ["OMPI_COMM_WORLD_RANK"])
RANKS = int(os.environ["OMPI_COMM_WORLD_SIZE"])


def values(rank, count, seed):
    """Whole numbers, whose sum is exact in every type and order."""
    generator = torch.Generator().manual_seed(seed * 100 + rank)
    return torch.randint(-15, 16, (count,), generator=generator).float()


def check(tensor, seed):
    expected = sum(values(rank, tensor.numel(), seed) for rank in range(RANKS))
    assert torch.equal(tensor.float().cpu(), expected), (tensor.dtype, tensor.numel(), seed)


def check_eager(count, dtype, seed):
    tensor = values(RANK, count, seed).to("cuda", dtype)
    dist.all_reduce(tensor)
    check(tensor, seed)


def check_async():
    tensor = values(RANK, 1001, 7).cuda()
    dist.all_reduce(tensor, async_op=True).wait()
    check(tensor, 7)


def check_graph():
    source = torch.zeros(4096, device="cuda", dtype=torch.bfloat16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        first = source * 2
        dist.all_reduce(first)
        second = source * -1
        dist.all_reduce(second)
        result = first + second
    for seed in range(10, 30):
        source.copy_(values(RANK, 4096, seed))
        graph.replay()
        check(result, seed)


def main():
    torch.cuda.set_device(RANK % torch.cuda.device_count())
    dist.init_process_group("nccl", f"file://{sys.argv[1]}", rank=RANK, world_size=RANKS)
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        check_eager(3, dtype, 1)
        check_eager(8000, dtype, 2)
    check_eager(4 << 20, torch.float32, 3)
    check_async()
    check_graph()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
