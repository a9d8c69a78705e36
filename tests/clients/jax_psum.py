"""jax.lax.psum across processes, 3 times. RANK_GPUS says how many GPUs there are."""

import os
import socket

import jax
import numpy
from ranks import RANK, RANKS, from_rank_zero, reduced, values


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}".encode()


def main():
    address = from_rank_zero(free_address).decode()
    gpu = RANK % int(os.environ["RANK_GPUS"])
    jax.distributed.initialize(
        address, RANKS, RANK, local_device_ids=[gpu], coordinator_bind_address=address
    )
    mesh = jax.sharding.Mesh(jax.devices(), "ranks")
    split, whole = jax.sharding.PartitionSpec("ranks"), jax.sharding.PartitionSpec()
    sharding = jax.sharding.NamedSharding(mesh, split)
    total = jax.jit(
        jax.shard_map(
            lambda x: jax.lax.psum(x, "ranks"), mesh=mesh, in_specs=split, out_specs=whole
        )
    )
    for seed in range(3):
        own = numpy.array(values(RANK, 2000, seed), "float32")
        result = total(jax.make_array_from_process_local_data(sharding, own))
        assert result.addressable_data(0).tolist() == reduced(2000, seed), seed
    jax.distributed.shutdown()


if __name__ == "__main__":
    main()
