"""A client like vLLM's and SGLang's, which looks every function up before the first init.

It makes an eager call, 2 in a group and one in a graph. It needs no package, and so also runs on
the stand-in.
"""

import argparse
import ctypes
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p

from ranks import RANK, RANKS, from_rank_zero, reduced, values

COUNT = 700
FLOAT32, SUM = 7, 0


class UniqueId(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_byte * 128),)


class Nccl:
    NAMES = ("GetUniqueId", "CommInitRank", "AllReduce", "GroupStart", "GroupEnd", "CommDestroy")

    def __init__(self, library, prefix):
        self.functions = {name: library[prefix + name] for name in self.NAMES}
        self.describe = library[prefix + "GetErrorString"]
        self.describe.restype = ctypes.c_char_p

    def __call__(self, name, *arguments):
        result = self.functions[name](*arguments)
        assert result == 0, (name, self.describe(result))


def cuda(name, version, *arguments):
    function = c_void_p()
    find = ctypes.CDLL("libcuda.so.1").cuGetProcAddress_v2
    assert find(b"cu" + name.encode(), byref(function), version, c_uint64(0), None) == 0, name
    result = ctypes.CFUNCTYPE(c_int)(function.value)(*arguments)
    assert result == 0, (name, result)


def made_by(name, version, *arguments):
    """For the functions whose first parameter takes their result."""
    handle = c_void_p()
    cuda(name, version, byref(handle), *arguments)
    return handle


class Buffer:
    def __init__(self, stream):
        self.stream = stream
        self.host = (c_float * COUNT)()
        self.bytes = c_size_t(ctypes.sizeof(self.host))
        self.device = made_by("MemAlloc", 3020, self.bytes)

    def copy(self, target, source):
        cuda("MemcpyAsync", 4000, target, source, self.bytes, self.stream)
        cuda("StreamSynchronize", 2000, self.stream)

    def fill(self, seed):
        self.host[:] = values(RANK, COUNT, seed)
        self.copy(self.device, self.host)

    def all_reduce(self, nccl, comm):
        count = c_size_t(COUNT)
        nccl("AllReduce", self.device, self.device, count, FLOAT32, SUM, comm, self.stream)

    def check(self, seed):
        self.copy(self.host, self.device)
        assert list(self.host) == reduced(COUNT, seed), seed


def check_calls(nccl, comm, stream):
    buffers = [Buffer(stream) for _ in range(3)]
    for seed, buffer in enumerate(buffers):
        buffer.fill(seed)
    buffers[0].all_reduce(nccl, comm)
    nccl("GroupStart")
    buffers[1].all_reduce(nccl, comm)
    buffers[2].all_reduce(nccl, comm)
    # A group's calls read their input only at its end.
    buffers[2].fill(9)
    nccl("GroupEnd")
    for seed, buffer in zip((0, 1, 9), buffers):
        buffer.check(seed)

    graph = c_void_p()
    cuda("StreamBeginCapture", 10010, stream, 0)
    buffers[0].all_reduce(nccl, comm)
    cuda("StreamEndCapture", 10000, stream, byref(graph))
    executable = made_by("GraphInstantiateWithFlags", 11040, graph, c_uint64(0))
    for seed in range(3):
        buffers[0].fill(seed)
        cuda("GraphLaunch", 10000, executable, stream)
        buffers[0].check(seed)
    cuda("GraphExecDestroy", 10000, executable)
    cuda("GraphDestroy", 10000, graph)


def load_nccl():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("library", help="empty for the process's global scope")
    parser.add_argument("--prefix", default="nccl", help="of the functions' names")
    parser.add_argument("--first", help="a library to load earlier, in a scope of its own")
    parser.add_argument("--then", help="a library to load later, into the global scope")
    options = parser.parse_args()
    if options.first:
        ctypes.CDLL(options.first)
    library = ctypes.CDLL(options.library or None)
    if options.then:
        ctypes.CDLL(options.then, ctypes.RTLD_GLOBAL)
    return Nccl(library, options.prefix)


def main():
    nccl = load_nccl()
    gpus = c_int()
    cuda("Init", 2000, 0)
    cuda("DeviceGetCount", 2000, byref(gpus))
    cuda("CtxSetCurrent", 4000, made_by("DevicePrimaryCtxRetain", 7000, RANK % gpus.value))

    def new_id():
        unique_id = UniqueId()
        nccl("GetUniqueId", byref(unique_id))
        return bytes(unique_id)

    unique_id = UniqueId.from_buffer_copy(from_rank_zero(new_id))
    comm = c_void_p()
    nccl("CommInitRank", byref(comm), RANKS, unique_id, RANK)
    check_calls(nccl, comm, made_by("StreamCreate", 2000, 1))
    nccl("CommDestroy", comm)


if __name__ == "__main__":
    main()
