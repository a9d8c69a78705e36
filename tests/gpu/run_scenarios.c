/* Runs the named scenarios on real GPUs under mpirun, or lists them. Rank 0 prints each pass. */
#include <stdio.h>
#include <string.h>

#include "tests/gpu/collectives.h"
#include "tests/scenarios/job.h"
#include "tools/support/world_mpi.h"

#define GPU_SCENARIOS(X) SCENARIOS(X) X(other_collectives) X(replay_after_abort) X(one_process)

static const struct scenario scenarios[] = {GPU_SCENARIOS(SCENARIO_ROW)};

static void run(const struct scenario *scenario) {
    scenario->run();
    world_barrier();
    if (world.rank == 0)
        printf("passed %s\n", scenario->name);
    fflush(stdout);
}

static const struct scenario *find(const char *name) {
    size_t index = 0;
    while (index < LENGTH(scenarios) && strcmp(scenarios[index].name, name) != 0)
        index++;
    REQUIRE(index < LENGTH(scenarios), "there is no scenario \"%s\"; try --list", name);
    return &scenarios[index];
}

int main(int argc, char **argv) {
    if (argc < 2 || strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < LENGTH(scenarios); i++)
            puts(scenarios[i].name);
        return 0;
    }
    world_mpi_start();
    scenario_effort = 100;
    for (int i = 1; i < argc; i++)
        run(find(argv[i]));
    world_mpi_stop();
    return 0;
}
