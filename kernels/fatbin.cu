// The one unit that nvcc compiles. The library embeds the result.
#include "kernels/ptx.cuh"

#include "kernels/count_replay.cuh"
#include "kernels/entry_points.cuh"
