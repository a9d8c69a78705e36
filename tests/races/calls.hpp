// The all-reduces of a run: what they are, their inputs and the host's reference for their sums.
#pragma once

#include <optional>

#include "tests/races/team.hpp"

namespace races {

struct Call {
    lamprey_algorithm algorithm;
    lamprey_type type;
    size_t bytes;
    bool is_generic; // even if a kernel is built for this rank count
    uint32_t salt;   // for its inputs
    // For a zero-copy one-shot, whose pulls no flag then orders before a rewrite.
    bool precedes_lamport;
};

inline bool is_zero_copy(lamprey_algorithm algorithm) {
    return algorithm >= LAMPREY_ALGORITHMS;
}

std::vector<Call> draw_calls(const Team &team, size_t count, uint32_t seed);

// Both cover the packs of the columns that run.
void write_input(const Team &team, const Call &call, uint32_t rank, uint64_t input);
std::optional<size_t> find_wrong_element(const Team &team, const Call &call, uint64_t output);

} // namespace races
