// Runs a kernel on the calling CPU thread: block after block, with a fiber for each GPU thread.
//
// It is harsher than a GPU. Threads take turns in a random order, pushes to a peer arrive late,
// out of order and word by word, and every access is checked against the device's grants.
#pragma once

#include "kernels/pack.cuh"
#include "tests/support/cpu_primitives.hpp"
#include "tests/support/standin/memory.hpp"

namespace standin {

using KernelBody = void (*)(const lamprey_kernel_args &);

struct Grid {
    KernelBody body;
    lamprey_kernel_args args;
    uint32_t blocks;
    uint32_t threads;
    bool is_dependent;         // it may start early, and must wait by itself
    std::vector<Range> ranges; // that the device may touch
};

// False after a forbidden access.
bool run_grid(const Grid &grid);

// For kernels/ptx.cuh's counterpart: where an access by the running thread may go ahead.
void *local_address(uint64_t address, size_t bytes);

// Scratch accesses, which are atomic only in words of this many bytes: 4 or 8.
lamprey::Pack load_words(uint64_t address, size_t word_bytes);
void store_words(uint64_t address, lamprey::Pack pack, size_t word_bytes);

} // namespace standin

// The other primitives of kernels/ptx.cuh that grid.cpp implements.
namespace lamprey {

void await_earlier_kernels();
void admit_next_kernel();
void load_pulled(bool wanted, uint64_t address, Pack &pack);
void store_relaxed(uint64_t address, uint32_t value);
void count_up(bool wanted, uint64_t address);
void yield_to_others();

} // namespace lamprey
