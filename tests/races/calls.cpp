#include "tests/races/calls.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace races {
namespace {

lamprey_algorithm draw_algorithm(const Team &team, std::mt19937 &random) {
    for (;;) {
        const auto algorithm = lamprey_algorithm(random() % LAMPREY_ALL_ALGORITHMS);
        if (team.has(algorithm))
            return algorithm;
    }
}

// How much of the message one thread's pack holds.
size_t bytes_per_pack(const Call &call) {
    return LAMPREY_PACK_BYTES / lamprey_algorithm_spread(call.algorithm, call.type);
}

// Mostly a few tiles, so that a thread has packs in some calls and none in others. The last pack,
// which may be partial, is one that runs.
size_t draw_bytes(const Team &team, const Call &call, std::mt19937 &random) {
    const Columns &columns = team.columns(call.algorithm);
    const size_t most_packs = team.limit(call.algorithm) / LAMPREY_PACK_BYTES;
    const size_t few_packs = size_t{team.ranks() + 1} * lamprey_algorithms[call.algorithm].threads;
    const size_t packs = random() % 5 == 0 ? most_packs : std::min(most_packs, few_packs);
    const size_t choices = packs / columns.period() * columns.per_period();
    const size_t last_pack = columns[random() % 8 == 0 ? choices - 1 : random() % choices];
    const size_t element = lamprey_types[call.type].bytes;
    const size_t elements_in_last = 1 + random() % (bytes_per_pack(call) / element);
    return last_pack * bytes_per_pack(call) + elements_in_last * element;
}

// Some have the sentinel's bits. The other floats round, so that the order of a sum shows.
template <typename Value>
Value input_element(const Call &call, uint32_t rank, size_t index) {
    uint64_t bits = (uint64_t{call.salt} << 32) + index * LAMPREY_MAX_RANKS + rank;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    Value value = Value(uint32_t(bits >> 32));
    if constexpr (std::is_floating_point_v<Value>)
        value /= 3;
    if (bits >> 58 == 0)
        std::memset(&value, LAMPREY_SENTINEL_BYTE, sizeof value);
    return value;
}

template <typename Value>
bool is_sum(Value result, const Call &call, uint32_t ranks, size_t index) {
    auto sum = input_element<Value>(call, 0, index);
    for (uint32_t rank = 1; rank < ranks; rank++)
        sum += input_element<Value>(call, rank, index);
    return result == sum || (std::isnan(result) && std::isnan(sum));
}

template <typename Value, typename Visit>
void visit_as(const Team &team, const Call &call, uint64_t buffer, Visit visit) {
    const Columns &columns = team.columns(call.algorithm);
    const size_t count = call.bytes / sizeof(Value);
    const size_t per_pack = bytes_per_pack(call) / sizeof(Value);
    for (uint32_t nth = 0; columns[nth] * per_pack < count; nth++) {
        const size_t first = columns[nth] * per_pack;
        for (size_t index = first; index < std::min(first + per_pack, count); index++)
            visit(reinterpret_cast<Value *>(buffer)[index], index);
    }
}

// Integers are summed unsigned, which wraps to the same bits.
template <typename Visit>
void visit_elements(const Team &team, const Call &call, uint64_t buffer, Visit visit) {
    if (call.type == LAMPREY_F32)
        visit_as<float>(team, call, buffer, visit);
    else if (call.type == LAMPREY_F64)
        visit_as<double>(team, call, buffer, visit);
    else
        visit_as<uint32_t>(team, call, buffer, visit);
}

} // namespace

std::vector<Call> draw_calls(const Team &team, size_t count, uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<Call> calls;
    Call call{};
    while (calls.size() < count) {
        // Banks are at risk only between calls of one algorithm that nothing else separates.
        if (calls.empty() || random() % 3 == 0)
            call.algorithm = draw_algorithm(team, random);
        do
            call.type = kTypes[random() % std::size(kTypes)];
        while (!lamprey_algorithm_takes(call.algorithm, call.type));
        call.bytes = draw_bytes(team, call, random);
        call.is_generic = random() % 4 == 0;
        call.salt = random();
        if (!calls.empty() && calls.back().algorithm == LAMPREY_ZERO_COPY_ONE_SHOT)
            calls.back().precedes_lamport = lamprey_algorithms[call.algorithm].is_lamport;
        calls.push_back(call);
    }
    return calls;
}

void write_input(const Team &team, const Call &call, uint32_t rank, uint64_t input) {
    visit_elements(team, call, input, [&](auto &element, size_t index) {
        element = input_element<std::decay_t<decltype(element)>>(call, rank, index);
    });
}

std::optional<size_t> find_wrong_element(const Team &team, const Call &call, uint64_t output) {
    std::optional<size_t> wrong;
    visit_elements(team, call, output, [&](auto element, size_t index) {
        if (!wrong && !is_sum(element, call, team.ranks(), index))
            wrong = index;
    });
    return wrong;
}

} // namespace races
