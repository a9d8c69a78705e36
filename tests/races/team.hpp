// What the plugin's set-up would leave: a plan, and every rank's scratch and stop words.
#pragma once

#include "tests/races/gpu.hpp"

namespace races {

// Zeroed, and never freed.
uint64_t allocate(size_t bytes);

class Team {
  public:
    static constexpr size_t kMostBytes = 1 << 20;
    // The buffer starts with two ranges, each this much longer than the largest message.
    static constexpr size_t kSparePacks = 1024;

    // Every barrier epoch and flag starts at `epoch`.
    Team(uint32_t ranks, unsigned room, uint32_t epoch, uint32_t seed);

    uint32_t ranks() const {
        return static_cast<uint32_t>(plan_.ranks);
    }

    bool has(lamprey_algorithm algorithm) const {
        return plan_.regions[algorithm].bytes != 0;
    }

    size_t limit(lamprey_algorithm algorithm) const;

    uint64_t range(uint32_t rank, uint32_t which) const {
        return scratch_[rank] + plan_.buffer_offset + which * kRangeBytes;
    }

    const Columns &columns(lamprey_algorithm algorithm) const {
        return columns_[algorithm];
    }

    // A sum, with all but its kernel and buffers.
    Launch prepare(uint32_t rank, lamprey_algorithm algorithm, lamprey_type type, size_t bytes);

    void stop();

    // Call after all threads have been joined.
    bool has_given_up() const;

  private:
    static constexpr size_t kRangeBytes = kMostBytes + kSparePacks * LAMPREY_PACK_BYTES;

    uint64_t region(uint32_t rank, lamprey_algorithm algorithm) const {
        return scratch_[rank] + plan_.regions[algorithm].offset;
    }

    lamprey_plan plan_{};
    std::vector<Columns> columns_;
    uint64_t scratch_[LAMPREY_MAX_RANKS]{};
    lamprey_stop_words stop_words_[LAMPREY_MAX_RANKS]{};
};

} // namespace races
