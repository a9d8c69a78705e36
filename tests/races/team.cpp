#include "tests/races/team.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace races {
namespace {

// Three turns of each algorithm's largest grid, where that is not too much.
lamprey_limits choose_limits(uint32_t ranks, const lamprey_hardware &hardware) {
    lamprey_limits limits{};
    lamprey_plan bare;
    lamprey_plan_make(static_cast<int>(ranks), hardware, &limits, &bare);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        const lamprey_grid grid =
            lamprey_plan_grid(&bare, lamprey_algorithm(algorithm), LAMPREY_F32, UINT32_MAX);
        const size_t turn = size_t{grid.blocks} * grid.threads * LAMPREY_PACK_BYTES *
                            (lamprey_algorithms[algorithm].is_two_shot ? ranks : 1);
        limits.bytes[algorithm] = std::min(3 * turn, Team::kMostBytes);
    }
    return limits;
}

void initialise_lamport(uint64_t region, size_t bytes) {
    std::memset(reinterpret_cast<void *>(region + LAMPREY_CONTROL_BYTES), LAMPREY_SENTINEL_BYTE,
                bytes - LAMPREY_CONTROL_BYTES);
}

void initialise_barrier(uint64_t region, uint32_t epoch) {
    lamprey_block_control control{};
    control.epoch = epoch;
    std::fill_n(control.arrived, LAMPREY_MAX_RANKS, epoch);
    std::fill_n(reinterpret_cast<lamprey_block_control *>(region), LAMPREY_BARRIER_TILES, control);
}

} // namespace

// Not the heap, where ThreadSanitizer would touch every page.
uint64_t allocate(size_t bytes) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw std::bad_alloc();
    return reinterpret_cast<uintptr_t>(memory);
}

Team::Team(uint32_t ranks, unsigned room, uint32_t epoch, uint32_t seed) {
    lamprey_hardware hardware{};
    hardware.room = room;
    const lamprey_limits limits = choose_limits(ranks, hardware);
    lamprey_plan_make(static_cast<int>(ranks), hardware, &limits, &plan_);
    // More than the two ranges, or three ranks would get no zero-copy two-shot.
    lamprey_plan_add_buffer(&plan_, 3 * kRangeBytes, LAMPREY_LINK_NVLINK);
    std::generate_n(scratch_, ranks, [this] { return allocate(plan_.scratch_bytes); });

    for (int index = 0; index < LAMPREY_ALL_ALGORITHMS; index++) {
        const auto algorithm = lamprey_algorithm(index);
        columns_.emplace_back(algorithm, ranks, seed);
        for (uint32_t rank = 0; rank < ranks && has(algorithm); rank++) {
            if (lamprey_algorithms[algorithm].is_lamport)
                initialise_lamport(region(rank, algorithm), plan_.regions[algorithm].bytes);
            else
                initialise_barrier(region(rank, algorithm), epoch);
        }
    }
}

// A zero-copy algorithm has the grids of its barrier counterpart.
size_t Team::limit(lamprey_algorithm algorithm) const {
    if (algorithm == LAMPREY_ZERO_COPY_ONE_SHOT)
        return plan_.limits.bytes[LAMPREY_BARRIER_ONE_SHOT];
    if (algorithm == LAMPREY_ZERO_COPY_TWO_SHOT)
        return plan_.limits.bytes[LAMPREY_BARRIER_TWO_SHOT];
    return plan_.limits.bytes[algorithm];
}

Launch Team::prepare(uint32_t rank, lamprey_algorithm algorithm, lamprey_type type, size_t bytes) {
    Launch launch{};
    launch.grid = lamprey_plan_grid(&plan_, algorithm, type, bytes);
    launch.columns = &columns(algorithm);
    launch.region_bytes = plan_.regions[algorithm].bytes;
    launch.is_lamport = lamprey_algorithms[algorithm].is_lamport;

    lamprey_kernel_args &args = launch.args;
    args.own_region = region(rank, algorithm);
    args.to_counter = static_cast<uint32_t>(plan_.regions[algorithm].offset);
    args.stop_words = reinterpret_cast<uintptr_t>(&stop_words_[rank]);
    args.bytes = static_cast<uint32_t>(bytes);
    args.bank_bytes = static_cast<uint32_t>(plan_.regions[algorithm].slot_bytes * ranks());
    args.rank = rank;
    args.ranks = ranks();
    args.op = LAMPREY_SUM;
    for (uint32_t peer = 0; peer + 1 < ranks(); peer++)
        args.peer_regions[peer] = region((rank + 1 + peer) % ranks(), algorithm);
    return launch;
}

void Team::stop() {
    // Pairs with the load in the kernels' long waits.
    for (lamprey_stop_words &words : stop_words_)
        __atomic_store_n(&words.request, LAMPREY_STOPPED, __ATOMIC_RELEASE);
}

bool Team::has_given_up() const {
    return std::any_of(std::begin(stop_words_), std::end(stop_words_),
                       [](const lamprey_stop_words &words) { return words.obeyed != 0; });
}

} // namespace races
