// The benchmark's own kernels. Include ptx.cuh, or the tests' CPU version of it, first.
#pragma once

#include "kernels/region.cuh"

LAMPREY_KERNEL(lamprey_bench_empty, 1) {
    (void)args;
}

// Stands for the program's work between two calls: it copies the start of the result.
LAMPREY_KERNEL(lamprey_bench_copy, 1) {
    const uint32_t offset = lamprey::first_offset();
    if (offset < args.bytes)
        lamprey::store_private(args.output + offset,
                               lamprey::load_private<lamprey::Pack>(args.input + offset));
}
