"""cupy.cuda.nccl: 3 small eager calls, a large one, and one in a graph."""

import pickle

import cupy
from cupy.cuda import nccl
from ranks import RANK, RANKS, from_rank_zero, reduced, values

TYPES = {"float32": nccl.NCCL_FLOAT32, "float16": nccl.NCCL_FLOAT16, "int8": nccl.NCCL_INT8}


def all_reduce(comm, source, result):
    stream = cupy.cuda.get_current_stream().ptr
    kind = TYPES[source.dtype.name]
    comm.allReduce(source.data.ptr, result.data.ptr, source.size, kind, nccl.NCCL_SUM, stream)


def check_eager(comm, count, dtype):
    array = cupy.array(values(RANK, count, 1), dtype)
    all_reduce(comm, array, array)
    assert array.tolist() == reduced(count, 1), (count, dtype)


def check_graph(comm):
    source = cupy.zeros(500, "float32")
    result = cupy.zeros(500, "float32")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        all_reduce(comm, source, result)
        graph = stream.end_capture()
        for seed in range(5):
            source[:] = cupy.array(values(RANK, 500, seed), "float32")
            graph.launch(stream)
            assert result.tolist() == reduced(500, seed), seed


def main():
    cupy.cuda.Device(RANK % cupy.cuda.runtime.getDeviceCount()).use()
    unique_id = pickle.loads(from_rank_zero(lambda: pickle.dumps(nccl.get_unique_id())))
    comm = nccl.NcclCommunicator(RANKS, unique_id, RANK)
    for dtype in TYPES:
        check_eager(comm, 1001, dtype)
    check_eager(comm, 600000, "float32")
    check_graph(comm)
    comm.destroy()


if __name__ == "__main__":
    main()
