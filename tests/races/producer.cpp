#include "tests/races/producer.hpp"

#include "tests/races/mutant.hpp"

namespace races {
namespace {

bool rewrites_at_once(const Call &call) {
    return call.algorithm == LAMPREY_ZERO_COPY_ONE_SHOT &&
           is_mutant(call.precedes_lamport ? "rewrites-before-lamport" : "rewrites-at-once");
}

} // namespace

// Inputs start at various places, so that a byte passes from one block to another.
uint64_t Producer::input(const Call &call) const {
    const size_t packs = call.salt % 2 == 0 ? 0 : call.salt % Team::kSparePacks;
    return team_.range(rank_, range_) + packs * LAMPREY_PACK_BYTES;
}

std::optional<uint64_t> Producer::spare_range() const {
    if (lent_)
        return std::nullopt;
    return team_.range(rank_, range_ ^ 1);
}

void Producer::complete(const Call &call) {
    take_back();
    if (!is_zero_copy(call.algorithm))
        return;
    lent_ = {call, input(call)};
    range_ ^= 1;
    if (rewrites_at_once(call))
        take_back();
}

// Other values go into every pack that was pulled, so that a late pull spoils its sum.
void Producer::take_back() {
    if (!lent_)
        return;
    Call other = lent_->call;
    other.salt = ~other.salt;
    write_input(team_, other, rank_, lent_->input);
    lent_.reset();
}

} // namespace races
