// The product's kernels, compiled for the CPU over this counterpart of kernels/ptx.cuh.
#include "tests/support/standin/grid.hpp"

#define LAMPREY_KERNEL(name, per_multiprocessor)                                                   \
    extern "C" void name(const lamprey_kernel_args &args)

namespace lamprey {

template <typename Value>
Value load_private(uint64_t address) {
    return *static_cast<const Value *>(standin::local_address(address, sizeof(Value)));
}

template <typename Value>
void store_private(uint64_t address, Value value) {
    *static_cast<Value *>(standin::local_address(address, sizeof(Value))) = value;
}

template <typename Word>
void load_shared(bool wanted, uint64_t address, Pack &pack) {
    if (wanted)
        pack = standin::load_words(address, sizeof(Word));
}

template <typename Word>
void store_shared(bool wanted, uint64_t address, Pack pack) {
    if (wanted)
        standin::store_words(address, pack, sizeof(Word));
}

inline void add_for_host(uint64_t address, uint64_t value) {
    // Pairs with the host's load.
    __atomic_fetch_add(static_cast<uint64_t *>(standin::local_address(address, sizeof value)),
                       value, __ATOMIC_RELAXED);
}

} // namespace lamprey

#include "kernels/count_replay.cuh"
#include "kernels/entry_points.cuh"
#include "kernels/zero_copy_entry_points.cuh"
#include "tools/measure/fillers.cuh"
