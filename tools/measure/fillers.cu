// The one translation unit of the benchmark's fatbin.
#include "kernels/ptx.cuh"

#include "tools/measure/fillers.cuh"
