#include "tests/support/standin/grid.hpp"

#include <sched.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>

#include "plugin/core/call.h"
#include "tests/support/standin/driver.hpp"

namespace standin {
namespace {

using lamprey::Pack;

enum class State { kRunnable, kAtBarrier, kDone };

struct Fiber {
    ucontext_t context;
    State state;
    bool has_waited;
    char stack[32 << 10];
};

// A push on its way to a peer.
struct Push {
    uint64_t address;
    Pack pack;
    size_t word_bytes;
    unsigned words_left; // a bit each
};

uint32_t *word_at(uint64_t address) {
    return reinterpret_cast<uint32_t *>(address);
}

template <typename Word>
void copy_as(uint64_t to, uint64_t from) {
    // A store to scratch pairs with the owner's load of it, and the reverse. Neither orders more.
    __atomic_store_n(reinterpret_cast<Word *>(to),
                     __atomic_load_n(reinterpret_cast<Word *>(from), __ATOMIC_RELAXED),
                     __ATOMIC_RELAXED);
}

void copy_word(uint64_t to, uint64_t from, size_t bytes) {
    (bytes == sizeof(uint64_t) ? copy_as<uint64_t> : copy_as<uint32_t>)(to, from);
}

// Kept between launches, since touching fresh stacks is most of a small kernel's cost.
class FiberPool {
  public:
    FiberPool() {
        const std::lock_guard<std::mutex> guard(driver_lock());
        if (spares().empty())
            spares().push_back(new Fiber[LAMPREY_MOST_THREADS]);
        fibers_ = spares().back();
        spares().pop_back();
    }

    ~FiberPool() {
        const std::lock_guard<std::mutex> guard(driver_lock());
        spares().push_back(fibers_);
    }

    Fiber &operator[](uint32_t thread) {
        return fibers_[thread];
    }

  private:
    static std::vector<Fiber *> &spares() {
        static auto &all = *new std::vector<Fiber *>;
        return all;
    }

    Fiber *fibers_;
};

constexpr uint32_t kMostProbeLaunches = LAMPREY_ALGORITHMS * LAMPREY_LAMPORT_ONE_SHOT_BANKS;

std::atomic<uint32_t> launches; // seeds each one; it pairs with nothing

class Runner;
thread_local Runner *runner;

class Runner {
  public:
    explicit Runner(const Grid &grid)
        : grid_(grid), turns_(grid.threads), random_(++launches * 7919 + grid.args.rank) {
        std::iota(turns_.begin(), turns_.end(), 0);
    }

    bool run() {
        for (block_ = 0; block_ < grid_.blocks && !faulted_; block_++)
            run_block();
        return !faulted_;
    }

    Fiber &fiber() {
        return fibers_[thread_];
    }

    void switch_out(State state) {
        fiber().state = state;
        swapcontext(&fiber().context, &scheduler_);
    }

    void sometimes_switch_out() {
        if (random_() % 16 == 0)
            switch_out(State::kRunnable);
    }

    bool barrier(bool condition) {
        gathered_ |= condition;
        switch_out(State::kAtBarrier);
        return released_with_;
    }

    // Ends the kernel instead of returning if the access is forbidden.
    const Range &check(uint64_t address, size_t bytes, bool may_be_remote) {
        const auto range = std::find_if(grid_.ranges.begin(), grid_.ranges.end(),
                                        [=](const Range &r) { return holds(r, address, bytes); });
        if (range == grid_.ranges.end())
            fault("a kernel touches memory without a grant");
        if (address % bytes != 0)
            fault("a kernel makes a misaligned access");
        if (range->imported && !may_be_remote)
            fault("a kernel does more than push to a peer's memory");
        if (!fiber().has_waited)
            fault("a kernel touches memory before waiting for earlier kernels");
        return *range;
    }

    void push(uint64_t address, Pack pack, size_t word_bytes) {
        if (thread_ == 5 && (has_fault("flip-bit") ||
                             (has_fault("late-flip-bit") && launches > kMostProbeLaunches)))
            for (uint32_t &word : pack.word)
                word ^= has_fault("flip-bit") ? 1 : 1 << 24;
        if (!has_fault("drop-writes"))
            pushes_.push_back({address, pack, word_bytes, (1U << sizeof pack / word_bytes) - 1});
    }

    // With `all` unset, only about half of the outstanding words arrive.
    void deliver(bool all) {
        for (Push &push : pushes_) {
            const unsigned arriving = push.words_left & (all ? ~0U : random_() >> 8);
            for (size_t at = 0; at < sizeof push.pack; at += push.word_bytes)
                if ((arriving >> at / push.word_bytes & 1) != 0)
                    copy_word(push.address + at, reinterpret_cast<uintptr_t>(&push.pack) + at,
                              push.word_bytes);
            push.words_left &= ~arriving;
        }
        pushes_.erase(std::remove_if(pushes_.begin(), pushes_.end(),
                                     [](const Push &push) { return push.words_left == 0; }),
                      pushes_.end());
    }

    void note_failed_poll() {
        polled_ = true;
        sometimes_switch_out();
    }

    const Grid &grid() const {
        return grid_;
    }

    uint32_t block() const {
        return block_;
    }

    uint32_t thread() const {
        return thread_;
    }

  private:
    [[noreturn]] void fault(const char *what) {
        violation(CUDA_ERROR_ILLEGAL_ADDRESS, what);
        faulted_ = true;
        setcontext(&scheduler_);
        std::abort();
    }

    static void enter_kernel() {
        runner->grid_.body(runner->grid_.args);
        runner->switch_out(State::kDone);
    }

    void reset(Fiber &fiber) {
        getcontext(&fiber.context);
        fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
        fiber.context.uc_link = nullptr;
        makecontext(&fiber.context, enter_kernel, 0);
        fiber.state = State::kRunnable;
        fiber.has_waited = !grid_.is_dependent;
    }

    bool any_is(State state) {
        return std::any_of(turns_.begin(), turns_.end(),
                           [&](uint32_t turn) { return fibers_[turn].state == state; });
    }

    void give_turns() {
        std::shuffle(turns_.begin(), turns_.end(), random_);
        for (const uint32_t turn : turns_) {
            thread_ = turn;
            if (fiber().state == State::kRunnable && !faulted_)
                swapcontext(&scheduler_, &fiber().context);
        }
    }

    void release_barrier() {
        released_with_ = gathered_;
        gathered_ = false;
        for (const uint32_t turn : turns_)
            if (fibers_[turn].state == State::kAtBarrier)
                fibers_[turn].state = State::kRunnable;
    }

    // Now and then a rank dozes off with its pushes delivered, so that its peers get a call ahead.
    void let_peers_run() {
        if (has_dozed_ || random_() % 4 != 0) {
            sched_yield();
            return;
        }
        has_dozed_ = true;
        deliver(true);
        usleep(5000);
    }

    void run_block() {
        for (const uint32_t turn : turns_)
            reset(fibers_[turn]);
        while (!faulted_ && any_is(State::kRunnable)) {
            polled_ = false;
            give_turns();
            deliver(false);
            if (polled_)
                let_peers_run();
            if (!any_is(State::kRunnable))
                release_barrier();
        }
        deliver(true);
    }

    const Grid &grid_;
    FiberPool fibers_;
    ucontext_t scheduler_{};
    std::vector<uint32_t> turns_;
    std::vector<Push> pushes_;
    std::minstd_rand random_;
    uint32_t block_ = 0;
    uint32_t thread_ = 0;
    bool polled_ = false;
    bool has_dozed_ = false;
    bool gathered_ = false;
    bool released_with_ = false;
    bool faulted_ = false;
};

} // namespace

bool run_grid(const Grid &grid) {
    Runner own(grid);
    runner = &own;
    const bool clean = own.run();
    runner = nullptr;
    return clean;
}

void *local_address(uint64_t address, size_t bytes) {
    runner->check(address, bytes, false);
    return word_at(address);
}

Pack load_words(uint64_t address, size_t word_bytes) {
    runner->check(address, sizeof(Pack), false);
    Pack pack;
    for (size_t at = 0; at < sizeof pack; at += word_bytes)
        copy_word(reinterpret_cast<uintptr_t>(&pack) + at, address + at, word_bytes);
    return pack;
}

void store_words(uint64_t address, Pack pack, size_t word_bytes) {
    runner->sometimes_switch_out();
    if (runner->check(address, sizeof pack, true).imported) {
        runner->push(address, pack, word_bytes);
        return;
    }
    for (size_t at = 0; at < sizeof pack; at += word_bytes)
        copy_word(address + at, reinterpret_cast<uintptr_t>(&pack) + at, word_bytes);
}

} // namespace standin

namespace lamprey {

using standin::runner;
using standin::word_at;

uint32_t thread_index() {
    return runner->thread();
}

uint32_t block_index() {
    return runner->block();
}

uint32_t block_threads() {
    return runner->grid().threads;
}

uint32_t grid_blocks() {
    return runner->grid().blocks;
}

bool block_any(bool condition) {
    return runner->barrier(condition);
}

void await_earlier_kernels() {
    runner->fiber().has_waited = true;
}

void admit_next_kernel() {
    // NCCL's symmetric kernels, for one, would then read this kernel's output too early.
    const char *nccl = std::getenv("STANDIN_NCCL_VERSION");
    if (nccl != nullptr && std::stoi(nccl) < 23007)
        standin::violation(CUDA_ERROR_ILLEGAL_STATE, "an early start for kernels that never wait");
}

void store_release(uint64_t address, uint32_t value) {
    runner->deliver(true);
    store_arrival(address, value);
}

void store_arrival(uint64_t address, uint32_t value) {
    const bool is_remote = runner->check(address, sizeof value, true).imported;
    // Pairs with load_acquire on the peer, or with the host's load.
    if (!is_remote || !standin::has_fault("drop-writes"))
        __atomic_store_n(word_at(address), value, __ATOMIC_RELEASE);
}

void load_pulled(bool wanted, uint64_t address, Pack &pack) {
    if (!wanted)
        return;
    runner->sometimes_switch_out();
    const bool is_remote = runner->check(address, sizeof pack, true).imported;
    pack = *reinterpret_cast<const Pack *>(address);
    if (is_remote && standin::has_fault("flip-pulled-bit"))
        pack.word[0] ^= 1;
}

void store_relaxed(uint64_t address, uint32_t value) {
    runner->check(address, sizeof value, false);
    // Pairs with the host's load.
    __atomic_store_n(word_at(address), value, __ATOMIC_RELAXED);
}

void count_up(bool wanted, uint64_t address) {
    if (!wanted)
        return;
    runner->check(address, sizeof(uint32_t), false);
    // Pairs with load_acquire on this rank.
    __atomic_fetch_add(word_at(address), 1, __ATOMIC_RELAXED);
}

uint32_t load_acquire(uint64_t address) {
    runner->check(address, sizeof(uint32_t), false);
    // Pairs with the peer's store_release, or with the host's stop.
    return __atomic_load_n(word_at(address), __ATOMIC_ACQUIRE);
}

void yield_to_others() {
    runner->note_failed_poll();
}

} // namespace lamprey
