// Stands in a graph for `bytes` calls of one kind, and adds them to the host's word at `output`.
// Include ptx.cuh, or the tests' CPU version of it, first.
#pragma once

#include "kernels/args.h"

LAMPREY_KERNEL(lamprey_count_replay, 1) {
    lamprey::add_for_host(args.output, args.bytes);
}
