"""torch.distributed. Each feature has a process group of its own, and so its own counts."""

import torch
import torch.distributed as dist
from ranks import FOLDER, RANK, RANKS, reduced, values


def tensor_of(count, seed, dtype=torch.float32):
    return torch.tensor(values(RANK, count, seed), dtype=dtype, device="cuda")


def check(tensor, seed, **how):
    assert tensor.tolist() == reduced(tensor.numel(), seed, **how), (tensor.dtype, seed)


def eager(group):
    """14 small calls and a large one."""
    for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.float64, torch.int64):
        for count in (3, 4000):
            tensor = tensor_of(count, count, dtype)
            dist.all_reduce(tensor, group=group)
            check(tensor, count)
    for op, reduce in (
        (dist.ReduceOp.MIN, min),
        (dist.ReduceOp.MAX, max),
        (dist.ReduceOp.AVG, lambda column: sum(column) / RANKS),
    ):
        tensor = tensor_of(100, 1)
        dist.all_reduce(tensor, op, group)
        check(tensor, 1, reduce=reduce)
    dist.barrier(group, device_ids=[torch.cuda.current_device()])
    large = torch.full((1 << 20,), RANK + 1.0, device="cuda")
    dist.all_reduce(large, group=group)
    assert bool((large == RANKS * (RANKS + 1) / 2).all())


def asynchronous(group):
    """4 calls, in flight together and among synchronous ones."""
    tensors = [tensor_of(1001, seed) for seed in range(4)]
    works = [dist.all_reduce(t, group=group, async_op=i != 2) for i, t in enumerate(tensors)]
    for work in filter(None, works):
        work.wait()
    for seed, tensor in enumerate(tensors):
        check(tensor, seed)


def coalesced(group):
    """A barrier, and then 3 small calls and a large one in one NCCL group."""
    dist.barrier(group, device_ids=[torch.cuda.current_device()])
    tensors = [tensor_of(count, count) for count in (5, 600, 600000, 7000)]
    with dist._coalescing_manager(group):
        for tensor in tensors:
            dist.all_reduce(tensor, group=group)
    for tensor in tensors:
        check(tensor, tensor.numel())


def captured(group):
    """An eager call, and 2 in a graph."""
    source = torch.zeros(4096, device="cuda", dtype=torch.bfloat16)
    dist.all_reduce(source, group=group)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        first = source * 2
        dist.all_reduce(first, group=group)
        second = source * -1
        dist.all_reduce(second, group=group, async_op=True).wait()
        result = first + second
    for seed in range(20):
        source.copy_(tensor_of(4096, seed))
        graph.replay()
        check(result, seed)
    graph.reset()


def data_parallel(group):
    """A call in each of 3 steps."""
    layer = torch.nn.Linear(64, 1, bias=False, device="cuda")
    model = torch.nn.parallel.DistributedDataParallel(layer, process_group=group)
    for seed in range(3):
        model.zero_grad()
        model(tensor_of(64, seed)).sum().backward()
        check(layer.weight.grad[0] * RANKS, seed)


def in_pairs():
    """A call with this rank's neighbour."""
    group, _ = dist.new_subgroups(2)
    tensor = tensor_of(300, 9)
    dist.all_reduce(tensor, group=group)
    check(tensor, 9, ranks=dist.get_process_group_ranks(group))
    dist.destroy_process_group(group)


def main():
    torch.cuda.set_device(RANK % torch.cuda.device_count())
    dist.init_process_group("nccl", f"file://{FOLDER}/store", rank=RANK, world_size=RANKS)
    for feature in (eager, asynchronous, coalesced, captured, data_parallel):
        group = dist.new_group()
        feature(group)
        dist.destroy_process_group(group)
    in_pairs()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
