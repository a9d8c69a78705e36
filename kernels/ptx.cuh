// Every operation that touches the hardware. The algorithms use nothing else, so the tests can
// run them on CPU threads over their own version of this file.
#pragma once

#define LAMPREY_DEVICE __device__ __forceinline__
// For what only a long or a failed wait runs, which would otherwise lie among the hot cache lines.
// Pass it values: the address of the arguments would cost every call a miss in the constant cache.
#define LAMPREY_COLD __device__ __noinline__
#define LAMPREY_UNROLL _Pragma("unroll")
#define LAMPREY_NO_UNROLL _Pragma("unroll 1")

// After the macros above, which it uses.
#include "kernels/words.cuh"

// The widest block must fit `per_multiprocessor` times, which limits a thread's registers.
#define LAMPREY_KERNEL(name, per_multiprocessor)                                                   \
    extern "C" __global__ void __launch_bounds__(LAMPREY_MOST_THREADS, per_multiprocessor)         \
        name(const __grid_constant__ lamprey_kernel_args args)

namespace lamprey {

LAMPREY_DEVICE uint32_t thread_index() {
    return threadIdx.x;
}

LAMPREY_DEVICE uint32_t block_index() {
    return blockIdx.x;
}

LAMPREY_DEVICE uint32_t block_threads() {
    return blockDim.x;
}

LAMPREY_DEVICE uint32_t grid_blocks() {
    return gridDim.x;
}

// A block-wide barrier that also tells whether any thread's condition holds.
LAMPREY_DEVICE bool block_any(bool condition) {
    return __syncthreads_or(condition) != 0;
}

// The threads of a warp that are at the same instruction now.
LAMPREY_DEVICE uint32_t converged_lanes() {
    return __activemask();
}

// All of those must call it. It orders no memory.
LAMPREY_DEVICE bool lanes_any(uint32_t lanes, bool condition) {
    return __any_sync(lanes, condition) != 0;
}

// Under dependent launch we start early. This returns once the earlier kernels have finished and
// their writes are visible; no memory may be touched before it.
LAMPREY_DEVICE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets a dependent kernel start. It pairs with that kernel's own wait, and publishes no data.
LAMPREY_DEVICE void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// The caller's buffers and the kernel's own state: ordinary accesses, ordered by the stream.

template <typename Value>
LAMPREY_DEVICE Value load_private(uint64_t address) {
    return *static_cast<const Value *>(__cvta_global_to_generic(address));
}

template <typename Value>
LAMPREY_DEVICE void store_private(uint64_t address, Value value) {
    *static_cast<Value *>(__cvta_global_to_generic(address)) = value;
}

// Left to itself, the compiler splits some of these into four stores.
LAMPREY_DEVICE void store_private(uint64_t address, Pack pack) {
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(pack.word[0]),
                 "r"(pack.word[1]), "r"(pack.word[2]), "r"(pack.word[3])
                 : "memory");
}

// Scratch that another GPU writes or reads. Each Word is atomic; the pack as a whole is not. These
// take their condition along, since under an `if` the compiler works out every address afresh.

#define LAMPREY_IF(operand, instruction)                                                           \
    "{.reg .pred wanted; setp.ne.b32 wanted, " operand ", 0; @wanted " instruction "}"

// Pairs with store_shared on the rank that fills the slot.
template <typename Word>
LAMPREY_DEVICE void load_shared(bool wanted, uint64_t address, Pack &pack) {
    if constexpr (std::is_same_v<Word, uint32_t>) {
        asm volatile(LAMPREY_IF("%5", "ld.relaxed.sys.global.v4.b32 {%0, %1, %2, %3}, [%4];")
                     : "+r"(pack.word[0]), "+r"(pack.word[1]), "+r"(pack.word[2]),
                       "+r"(pack.word[3])
                     : "l"(address), "r"(int{wanted})
                     : "memory");
    } else {
        uint64_t low = word_of<Word>(pack, 0);
        uint64_t high = word_of<Word>(pack, 1);
        asm volatile(LAMPREY_IF("%3", "ld.relaxed.sys.global.v2.b64 {%0, %1}, [%2];")
                     : "+l"(low), "+l"(high)
                     : "l"(address), "r"(int{wanted})
                     : "memory");
        set_word(pack, 0, low);
        set_word(pack, 1, high);
    }
}

// From any rank's scratch. A barrier orders it against that rank's stores.
LAMPREY_DEVICE void load_pulled(bool wanted, uint64_t address, Pack &pack) {
    load_shared<uint32_t>(wanted, address, pack);
}

// Pairs with load_shared on the rank that owns the slot.
template <typename Word>
LAMPREY_DEVICE void store_shared(bool wanted, uint64_t address, Pack pack) {
    if constexpr (std::is_same_v<Word, uint32_t>)
        asm volatile(
            LAMPREY_IF("%5", "st.relaxed.sys.global.v4.b32 [%0], {%1, %2, %3, %4};")::"l"(address),
            "r"(pack.word[0]), "r"(pack.word[1]), "r"(pack.word[2]), "r"(pack.word[3]),
            "r"(int{wanted})
            : "memory");
    else
        asm volatile(LAMPREY_IF("%3", "st.relaxed.sys.global.v2.b64 [%0], {%1, %2};")::"l"(address),
                     "l"(word_of<Word>(pack, 0)), "l"(word_of<Word>(pack, 1)), "r"(int{wanted})
                     : "memory");
}

// Pairs with load_acquire of the same flag on the peer.
LAMPREY_DEVICE void store_release(uint64_t address, uint32_t value) {
    asm volatile("st.release.sys.global.b32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

// Pairs with the peer's store of the flag, or with the host's change of its request.
LAMPREY_DEVICE uint32_t load_acquire(uint64_t address) {
    uint32_t value;
    asm volatile("ld.acquire.sys.global.b32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

// Returns once this thread's stores have been performed for all GPUs. Pairs with load_acquire.
LAMPREY_DEVICE void fence_system() {
    asm volatile("fence.sc.sys;" ::: "memory");
}

// Pairs with the host's load of a word of the answer. It publishes nothing else.
LAMPREY_DEVICE void store_relaxed(uint64_t address, uint32_t value) {
    asm volatile("st.relaxed.sys.global.b32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

// Pairs with load_acquire of the same flag on the peer, and publishes nothing of this kernel's.
LAMPREY_DEVICE void store_arrival(uint64_t address, uint32_t value) {
    store_relaxed(address, value);
}

// Pairs with load_acquire of the counter on this GPU, and publishes nothing else.
LAMPREY_DEVICE void count_up(bool wanted, uint64_t address) {
    asm volatile(LAMPREY_IF("%1", "red.relaxed.gpu.global.add.u32 [%0], 1;")::"l"(address),
                 "r"(int{wanted})
                 : "memory");
}

// Pairs with the host's load of the 64-bit word, which only this GPU changes.
LAMPREY_DEVICE void add_for_host(uint64_t address, uint64_t value) {
    asm volatile("red.relaxed.sys.global.add.u64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
}

// Marks each failed poll. A GPU schedules other warps by itself.
LAMPREY_DEVICE void yield_to_others() {
}

} // namespace lamprey
