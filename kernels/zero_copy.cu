// A fatbin of their own keeps these kernels out of the plugin, which cannot use them.
#include "kernels/ptx.cuh"

#include "kernels/zero_copy_entry_points.cuh"
