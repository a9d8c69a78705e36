// The GPU threads that run. Data passes only between threads with the same place in a tile, so a
// few such columns show every protocol at its real block sizes, and give whole results for their
// packs.
#pragma once

#include <vector>

#include "tests/races/from_c.hpp"

namespace races {

class Columns {
  public:
    // A barrier needs its first threads, which hold the flags. Lamport's blocks vary in width by
    // warps, so its columns are lanes.
    Columns(lamprey_algorithm algorithm, uint32_t ranks, uint32_t seed) {
        const lamprey_algorithm_traits &traits = lamprey_algorithms[algorithm];
        const uint32_t leading = traits.is_lamport ? 1 : ranks - 1;
        period_ = traits.is_lamport ? kWarpThreads : traits.threads;
        for (uint32_t column = 0; column < leading; column++)
            chosen_.push_back(column);
        chosen_.push_back(leading + seed % (period_ - 1 - leading));
        chosen_.push_back(period_ - 1);
    }

    uint32_t period() const {
        return period_;
    }

    // The index of the nth thread that runs, or of the nth pack that is reduced.
    uint32_t operator[](uint32_t nth) const {
        return nth / per_period() * period_ + chosen_[nth % per_period()];
    }

    uint32_t per_period() const {
        return static_cast<uint32_t>(chosen_.size());
    }

  private:
    static constexpr uint32_t kWarpThreads = 32;

    uint32_t period_;
    std::vector<uint32_t> chosen_;
};

} // namespace races
