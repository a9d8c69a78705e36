// What the two CPU counterparts of kernels/ptx.cuh share: the stand-in's, and that of tests/races/.
#pragma once

#include <stdint.h>

#define LAMPREY_DEVICE inline
#define LAMPREY_COLD inline
#define LAMPREY_UNROLL
#define LAMPREY_NO_UNROLL

namespace lamprey {

// Each defines these in its own way.
uint32_t thread_index();
uint32_t block_index();
uint32_t block_threads();
uint32_t grid_blocks();
bool block_any(bool condition);
void store_release(uint64_t address, uint32_t value);
void store_arrival(uint64_t address, uint32_t value);
uint32_t load_acquire(uint64_t address);

// It only follows a flag, which both perform at once.
inline void fence_system() {
}

// Every thread is a warp of its own, which a GPU is also free to do.
inline uint32_t converged_lanes() {
    return 1;
}

inline bool lanes_any(uint32_t /*lanes*/, bool condition) {
    return condition;
}

} // namespace lamprey
