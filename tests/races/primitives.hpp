// The counterpart of kernels/ptx.cuh that shows ThreadSanitizer only the order that PTX promises.
#pragma once

#include <stddef.h>

#include "kernels/pack.cuh"
#include "tests/races/from_c.hpp"
#include "tests/support/cpu_primitives.hpp"

namespace races {

// Each for Words of 32 and 64 bits.
template <typename Word>
lamprey::Pack load_slot(uint64_t address);
template <typename Word>
void store_slot(uint64_t address, lamprey::Pack pack);

lamprey::Pack pull(uint64_t address);

} // namespace races

namespace lamprey {

// No kernel starts early here. The stand-in checks that nothing comes before this wait.
inline void await_earlier_kernels() {
}

inline void admit_next_kernel() {
}

template <typename Value>
Value load_private(uint64_t address) {
    schedule_sometimes_switch();
    return *reinterpret_cast<const Value *>(address);
}

template <typename Value>
void store_private(uint64_t address, Value value) {
    schedule_sometimes_switch();
    *reinterpret_cast<Value *>(address) = value;
}

template <typename Word>
void load_shared(bool wanted, uint64_t address, Pack &pack) {
    if (wanted)
        pack = races::load_slot<Word>(address);
}

inline void load_pulled(bool wanted, uint64_t address, Pack &pack) {
    if (wanted)
        pack = races::pull(address);
}

template <typename Word>
void store_shared(bool wanted, uint64_t address, Pack pack) {
    if (wanted)
        races::store_slot<Word>(address, pack);
}

// Pairs with the harness's load after the kernel.
inline void store_relaxed(uint64_t address, uint32_t value) {
    __atomic_store_n(reinterpret_cast<uint32_t *>(address), value, __ATOMIC_RELAXED);
}

// Pairs with load_acquire on this rank.
inline void count_up(bool wanted, uint64_t address) {
    if (wanted)
        __atomic_fetch_add(reinterpret_cast<uint32_t *>(address), 1, __ATOMIC_RELAXED);
}

inline void yield_to_others() {
    schedule_after_failed_poll();
}

} // namespace lamprey
