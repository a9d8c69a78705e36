// The machine that the stand-in pretends to be. Each process reads it from the environment:
//
//   STANDIN_GPUS     how many GPUs there are (8)
//   STANDIN_LINKS    switch, pairs (bridged in twos, PCIe between them), pcie or none (switch)
//   STANDIN_VISIBLE  the only GPU that the process sees, as device 0 (all of them)
//   STANDIN_NAME     the GPUs' model (CPU stand-in)
//   STANDIN_ARCH     the compute capability (90)
//   STANDIN_FAULT    fail:FUNCTION, stall:FUNCTION, die:FUNCTION, drop-writes, flip-bit,
//                    late-flip-bit (which spares the probe), flip-pulled-bit or no-nvml
#pragma once

#include <cuda.h>

#include <string>

namespace standin {

constexpr int kMaxGpus = 16;
constexpr int kMultiprocessors = 132;

// A "gpu" is a physical number, the same in every process; a "device" is this process's ordinal.
int gpu_count();
int device_count();
int gpu_of_device(int device);

bool has_peer_access(int from_gpu, int to_gpu);
bool has_nvlink(int from_gpu, int to_gpu);
int architecture();
CUuuid uuid_of(int gpu);

std::string &chosen_fault();
bool has_fault(const std::string &fault);

} // namespace standin
