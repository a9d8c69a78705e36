// What a Lamport thread keeps between calls, in one word: twice the number of its next bank, or 1,
// for good, once it has given up.
#pragma once

#include "kernels/region.cuh"

namespace lamprey {

LAMPREY_DEVICE uint64_t thread_state_address(const lamprey_kernel_args &args) {
    return args.own_region + grid_thread_index() * sizeof(uint32_t);
}

LAMPREY_DEVICE void stop_thread(const lamprey_kernel_args &args) {
    store_private(thread_state_address(args), 1U);
}

template <uint32_t kBanks>
class ThreadState {
  public:
    explicit LAMPREY_DEVICE ThreadState(uint64_t address)
        : address_(address), word_(load_private<uint32_t>(address)) {
    }

    LAMPREY_DEVICE bool is_stopped() const {
        return word_ % 2 != 0;
    }

    LAMPREY_DEVICE uint32_t bank() const {
        return word_ / 2;
    }

    static LAMPREY_DEVICE uint32_t before(uint32_t bank) {
        return bank == 0 ? kBanks - 1 : bank - 1;
    }

    // No peer reads it, so this can come before the wait.
    LAMPREY_DEVICE void advance() const {
        store_private(address_, bank() == kBanks - 1 ? 0 : word_ + 2);
    }

  private:
    uint64_t address_;
    uint32_t word_;
};

} // namespace lamprey
