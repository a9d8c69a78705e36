// A rank's GPU. A crew of CPU threads runs one block at a time, and a few crews run side by side.
#pragma once

#include <functional>
#include <thread>

#include "tests/races/columns.hpp"
#include "tests/races/kernels.hpp"

namespace races {

struct Launch {
    Kernel kernel;
    lamprey_kernel_args args;
    lamprey_grid grid;
    const Columns *columns;
    size_t region_bytes;
    bool is_lamport;
    bool hides_pulls; // from ThreadSanitizer
};

// Orders what its threads did before it against what they do after it, and nothing more.
class BlockBarrier {
  public:
    bool any(bool condition);

  private:
    uint32_t arrived_ = 0;
    uint32_t openings_ = 0;
    uint32_t votes_ = 0;
    uint32_t verdict_ = 0;
};

struct GpuThread {
    const Launch *launch;
    BlockBarrier *barrier;
    uint32_t block;
    uint32_t thread;
    bool has_met_block;
};

// The one that this CPU thread is playing.
inline thread_local GpuThread running;

class Gpu {
  public:
    // A crew has a member for each of a barrier's columns. `host` gets a thread too, and starts
    // with the schedule.
    Gpu(uint32_t rank, uint32_t crew_size, const std::function<void(Gpu &)> &host);

    // Waits for `host` to return.
    ~Gpu();

    // For `host`. Returns at the kernel's end.
    void run(const Launch &launch);

  private:
    static constexpr uint32_t kCrews = 2;

    void add_thread(const std::function<void()> &body);
    void announce(const Launch *launch);
    void serve(uint32_t crew, uint32_t member);

    uint32_t rank_;
    uint32_t crew_size_;
    const Launch *launch_ = nullptr; // or null, once there are no more
    uint32_t launches_ = 0;
    uint32_t finishes_ = 0; // by each member of each crew
    BlockBarrier barriers_[kCrews];
    std::vector<std::thread> threads_;
};

} // namespace races
