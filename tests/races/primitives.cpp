// A barrier algorithm's slots are plain memory here, so only its flags and block barriers can order
// them. Lamport's are relaxed atomics, which order nothing: its faults show as sums and stalls.
// Pulled memory is plain too, but for the pulls that only a Lamport call orders before a rewrite.
#include "tests/races/primitives.hpp"

#include <optional>

#include "kernels/words.cuh"
#include "tests/races/gpu.hpp"
#include "tests/races/mutant.hpp"

namespace races {
namespace {

using lamprey::Pack;

// The rank whose region holds `address`; none for host memory.
std::optional<uint32_t> owner_of(uint64_t address) {
    const Launch &launch = *running.launch;
    const lamprey_kernel_args &args = launch.args;
    if (address - args.own_region < launch.region_bytes)
        return args.rank;
    for (uint32_t peer = 0; peer + 1 < args.ranks; peer++)
        if (address - args.peer_regions[peer] < launch.region_bytes)
            return (args.rank + 1 + peer) % args.ranks;
    return std::nullopt;
}

bool is_barrier_slot(uint64_t address) {
    return !running.launch->is_lamport && owner_of(address).has_value();
}

template <typename Word>
void store_word(uint64_t address, uint64_t value) {
    // Pairs with the load in load_slot, and orders nothing else.
    __atomic_store_n(reinterpret_cast<Word *>(address), Word(value), __ATOMIC_RELAXED);
}

// Word by word, since ThreadSanitizer would intercept a call of memcpy.
__attribute__((no_sanitize("thread"))) Pack load_unseen(uint64_t address) {
    const auto *words = reinterpret_cast<const volatile uint32_t *>(address);
    return {{words[0], words[1], words[2], words[3]}};
}

void store_flag(uint64_t address, uint32_t value, bool releases) {
    schedule_sometimes_switch();
    auto *flag = reinterpret_cast<uint32_t *>(address);
    // Either pairs with load_acquire on the peer.
    if (releases)
        __atomic_store_n(flag, value, __ATOMIC_RELEASE);
    else
        __atomic_store_n(flag, value, __ATOMIC_RELAXED);
    if (const std::optional<uint32_t> owner = owner_of(address))
        transit_count_arrival(*owner);
}

} // namespace

Pack pull(uint64_t address) {
    if (!running.launch->hides_pulls)
        return lamprey::load_private<Pack>(address);
    schedule_sometimes_switch();
    return load_unseen(address);
}

template <typename Word>
Pack load_slot(uint64_t address) {
    if (is_barrier_slot(address))
        return lamprey::load_private<Pack>(address);
    schedule_sometimes_switch();
    const auto *words = reinterpret_cast<const Word *>(address);
    Pack pack{};
    // Pairs with store_word.
    for (int index = 0; index < lamprey::kWordsOf<Word>; index++)
        lamprey::set_word(pack, index, __atomic_load_n(words + index, __ATOMIC_RELAXED));
    return pack;
}

template <typename Word>
void store_slot(uint64_t address, Pack pack) {
    if (is_barrier_slot(address)) {
        lamprey::store_private(address, pack);
        return;
    }
    schedule_sometimes_switch();
    const uint32_t rank = running.launch->args.rank;
    const uint32_t owner = owner_of(address).value_or(rank);
    for (int index = 0; index < lamprey::kWordsOf<Word>; index++) {
        const transit_word word{store_word<Word>, address + index * sizeof(Word),
                                lamprey::word_of<Word>(pack, index), rank, owner};
        transit_send(&word);
    }
}

template Pack load_slot<uint32_t>(uint64_t);
template Pack load_slot<uint64_t>(uint64_t);
template void store_slot<uint32_t>(uint64_t, Pack);
template void store_slot<uint64_t>(uint64_t, Pack);

} // namespace races

namespace lamprey {

using races::is_mutant;
using races::running;

uint32_t thread_index() {
    return running.thread;
}

uint32_t block_index() {
    return running.block;
}

uint32_t block_threads() {
    return running.launch->grid.threads;
}

uint32_t grid_blocks() {
    return running.launch->grid.blocks;
}

bool block_any(bool condition) {
    running.has_met_block = true;
    return running.barrier->any(condition);
}

void store_release(uint64_t address, uint32_t value) {
    races::store_flag(address, value, !is_mutant("no-release"));
}

// The assumption orders what came before the kernel. A release stands for that, as long as it
// covers no other thread's work in the kernel.
void store_arrival(uint64_t address, uint32_t value) {
    races::store_flag(address, value,
                      !running.has_met_block && !is_mutant("stores-outlive-kernel"));
}

uint32_t load_acquire(uint64_t address) {
    schedule_sometimes_switch();
    const auto *flag = reinterpret_cast<const uint32_t *>(address);
    // Either pairs with the peer's store_flag, or with Team::stop.
    return is_mutant("no-acquire") ? __atomic_load_n(flag, __ATOMIC_RELAXED)
                                   : __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

} // namespace lamprey
