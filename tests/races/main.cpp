// Runs one team through random all-reduces. The same arguments give the same run.
// It prints "clean", "wrong sum" or "stall", unless ThreadSanitizer ends it first.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <list>
#include <random>

#include "tests/races/calls.hpp"
#include "tests/races/mutant.hpp"
#include "tests/races/producer.hpp"

namespace races {
namespace {

constexpr size_t kCalls = 72;

Team *stoppable_team;

[[noreturn]] void fail_sum(uint32_t rank, size_t number, const Call &call, size_t element) {
    std::fprintf(stderr, "rank %u, call %zu: element %zu of %zu bytes of %s, by %s\n", rank, number,
                 element, call.bytes, lamprey_types[call.type].name,
                 lamprey_algorithms[call.algorithm].name);
    std::puts("wrong sum");
    std::fflush(stdout);
    _exit(EXIT_FAILURE);
}

// Ranks never wait for each other here, and each places its buffers for itself.
void run_rank(Team &team, uint32_t rank, Gpu &gpu, const std::vector<Call> &calls, uint32_t seed) {
    std::mt19937 random(seed * LAMPREY_MAX_RANKS + rank);
    const uint64_t inputs = allocate(Team::kMostBytes + LAMPREY_PACK_BYTES);
    const uint64_t outputs = allocate(Team::kMostBytes + LAMPREY_PACK_BYTES);
    Producer producer(team, rank);
    for (size_t number = 0; number < calls.size(); number++) {
        const Call &call = calls[number];
        const auto skew = [&] { return random() % 4 == 0 ? lamprey_types[call.type].bytes : 0; };
        Launch launch = team.prepare(rank, call.algorithm, call.type, call.bytes);
        launch.kernel = find_kernel(call.algorithm, call.type, call.is_generic ? 0 : team.ranks());
        launch.hides_pulls = call.precedes_lamport;
        if (is_zero_copy(call.algorithm)) {
            launch.args.input = producer.input(call);
            launch.args.output = producer.spare_range().value_or(outputs) + skew();
        } else {
            launch.args.input = inputs + skew();
            launch.args.output = random() % 2 == 0 ? launch.args.input : outputs + skew();
        }

        write_input(team, call, rank, launch.args.input);
        gpu.run(launch);
        if (schedule_has_stalled())
            return;
        if (const std::optional<size_t> wrong = find_wrong_element(team, call, launch.args.output))
            fail_sum(rank, number, call, *wrong);
        producer.complete(call);
    }
}

void run_team(Team &team, uint32_t seed) {
    const std::vector<Call> calls = draw_calls(team, kCalls, seed);
    stoppable_team = &team;
    schedule_init(seed, team.ranks(), [] { stoppable_team->stop(); });
    std::list<Gpu> gpus;
    for (uint32_t rank = 0; rank < team.ranks(); rank++)
        gpus.emplace_back(rank, team.columns(LAMPREY_BARRIER_ONE_SHOT).per_period(),
                          [&, rank](Gpu &gpu) { run_rank(team, rank, gpu, calls, seed); });
    schedule_start();
}

uint32_t number_in(const char *text) {
    return static_cast<uint32_t>(std::strtoul(text, nullptr, 0));
}

} // namespace
} // namespace races

int main(int argc, char **argv) {
    using namespace races;
    if (argc != 5 && argc != 6) {
        std::fprintf(stderr, "usage: %s RANKS ROOM EPOCH SEED [MUTANT]\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (argc == 6)
        chosen_mutant = argv[5];
    const uint32_t seed = number_in(argv[4]);
    Team team(number_in(argv[1]), number_in(argv[2]), number_in(argv[3]), seed);
    run_team(team, seed);
    if (!schedule_has_stalled()) {
        std::puts("clean");
        return EXIT_SUCCESS;
    }
    std::puts(team.has_given_up() ? "stall" : "a stall that no kernel reported");
    return EXIT_FAILURE;
}
