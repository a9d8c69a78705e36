#include "tests/races/gpu.hpp"

namespace races {
namespace {

// Pairs with the releases that brought `count` to `wanted`.
void acquire_at(const uint32_t &count, uint32_t wanted) {
    schedule_await(&count, wanted);
    __atomic_load_n(&count, __ATOMIC_ACQUIRE);
}

} // namespace

// Arriving and leaving use two words, or a late leaver would acquire from the next round.
bool BlockBarrier::any(bool condition) {
    // The relaxed accesses pair with each other, through the two edges below.
    const uint32_t opening = __atomic_load_n(&openings_, __ATOMIC_RELAXED) + 1;
    __atomic_fetch_or(&votes_, uint32_t{condition}, __ATOMIC_RELAXED);
    // Pairs with the same addition by the last thread to arrive.
    const uint32_t arrived = __atomic_add_fetch(&arrived_, 1, __ATOMIC_ACQ_REL);
    if (arrived == opening * running.launch->columns->per_period()) {
        __atomic_store_n(&verdict_, __atomic_exchange_n(&votes_, 0, __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
        // Pairs with the acquire below.
        __atomic_store_n(&openings_, opening, __ATOMIC_RELEASE);
    }
    acquire_at(openings_, opening);
    return __atomic_load_n(&verdict_, __ATOMIC_RELAXED) != 0;
}

Gpu::Gpu(uint32_t rank, uint32_t crew_size, const std::function<void(Gpu &)> &host)
    : rank_(rank), crew_size_(crew_size) {
    for (uint32_t crew = 0; crew < kCrews; crew++)
        for (uint32_t member = 0; member < crew_size; member++)
            add_thread([this, crew, member] { serve(crew, member); });
    add_thread([this, host] {
        host(*this);
        announce(nullptr);
    });
}

Gpu::~Gpu() {
    for (std::thread &thread : threads_)
        thread.join();
}

void Gpu::run(const Launch &launch) {
    announce(&launch);
    acquire_at(finishes_, launches_ * kCrews * crew_size_);
    // What kernels/lamport.cuh assumes of a kernel's end. Pushes may stay on their way.
    transit_land_local(rank_);
}

void Gpu::add_thread(const std::function<void()> &body) {
    threads_.emplace_back([body, number = schedule_add(rank_)] {
        schedule_enter(number);
        body();
        schedule_leave();
    });
}

void Gpu::announce(const Launch *launch) {
    launch_ = launch;
    // Pairs with the acquire in serve.
    __atomic_fetch_add(&launches_, 1, __ATOMIC_RELEASE);
}

// A member plays several Lamport threads in turn. All ranks take them in one order, so none waits
// for a thread that cannot start.
void Gpu::serve(uint32_t crew, uint32_t member) {
    for (uint32_t number = 1;; number++) {
        acquire_at(launches_, number);
        if (launch_ == nullptr)
            return;
        const Columns &columns = *launch_->columns;
        for (uint32_t block = crew; block < launch_->grid.blocks; block += kCrews) {
            for (uint32_t nth = member; columns[nth] < launch_->grid.threads; nth += crew_size_) {
                running = {launch_, &barriers_[crew], block, columns[nth], false};
                launch_->kernel(launch_->args);
            }
        }
        // Pairs with the acquire in run.
        __atomic_fetch_add(&finishes_, 1, __ATOMIC_RELEASE);
    }
}

} // namespace races
