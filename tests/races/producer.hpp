// A rank's program, as far as it uses the team's buffer. It alternates two ranges, and overwrites
// each as early as the rule for their reuse allows.
#pragma once

#include "tests/races/calls.hpp"

namespace races {

class Producer {
  public:
    Producer(const Team &team, uint32_t rank) : team_(team), rank_(rank) {
    }

    // For the coming call, if it is a zero-copy one. The offset is the same on all ranks.
    uint64_t input(const Call &call) const;

    // Room for that call's output in the buffer, unless peers may still be pulling from there.
    std::optional<uint64_t> spare_range() const;

    // After every call of the rank, of any algorithm.
    void complete(const Call &call);

  private:
    struct Lent {
        Call call;
        uint64_t input;
    };

    void take_back();

    const Team &team_;
    uint32_t rank_;
    uint32_t range_ = 0;       // for the next input
    std::optional<Lent> lent_; // what peers may still be pulling
};

} // namespace races
