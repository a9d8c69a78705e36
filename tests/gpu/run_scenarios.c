/*
 * usage: mpirun run_scenarios [--stock] NAME...     Rank 0 prints each pass.
 *        run_scenarios [--stock] --list             Those for any world, each with its least NCCL.
 *        run_scenarios --list-faults|--list-api     The same for the faults, or the C API.
 *
 * A scenario that takes longer than SCENARIO_SECONDS (120) has hung, and ends the job.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/scenarios.h"
#include "tests/gpu/watchdog.h"
#include "tests/scenarios/api.h"
#include "tests/scenarios/job.h"
#include "tools/support/world_mpi.h"

static const struct scenario contract[] = {CONTRACT_SCENARIOS(SCENARIO_ROW)
                                               GPU_CONTRACT_SCENARIOS(SCENARIO_ROW){0}};
static const struct scenario plugin_only[] = {PLUGIN_SCENARIOS(SCENARIO_ROW) GPU_PLUGIN_SCENARIOS(
    SCENARIO_ROW) SCENARIO_ROW(replay_after_abort, 0){0}};
static const struct scenario faults[] = {FAULT_SCENARIOS(SCENARIO_ROW){0}};
static const struct scenario api[] = {API_SCENARIOS(SCENARIO_ROW){0}};
static const struct scenario own_world[] = {SCENARIO_ROW(api_one_process, 0) WORLD_SCENARIOS(
    SCENARIO_ROW) GPU_WORLD_SCENARIOS(SCENARIO_ROW){0}};

static void list(const struct scenario *scenario) {
    for (; scenario->name != NULL; scenario++)
        printf("%s %d\n", scenario->name, scenario->least_nccl);
}

static const struct scenario *find(const char *name) {
    const struct scenario *const tables[] = {contract, plugin_only, faults, api, own_world};
    for (size_t table = 0; table < LENGTH(tables); table++)
        for (const struct scenario *scenario = tables[table]; scenario->name != NULL; scenario++)
            if (strcmp(scenario->name, name) == 0)
                return scenario;
    fail_at(__FILE__, __LINE__, "there is no scenario \"%s\"; try --list", name);
}

static void run(const struct scenario *scenario) {
    const char *seconds = getenv("SCENARIO_SECONDS");
    watchdog_start(scenario->name, seconds != NULL ? (unsigned)strtoul(seconds, NULL, 10) : 120);
    scenario->run();
    REQUIRE(!scenario_on_stock ||
                dlopen("libnccl-tuner-lamprey.so", RTLD_LAZY | RTLD_NOLOAD) == NULL,
            "the plugin is loaded");
    world_barrier();
    if (world.rank == 0)
        printf("passed %s\n", scenario->name);
    fflush(stdout);
}

int main(int argc, char **argv) {
    scenario_on_stock = argc > 1 && strcmp(argv[1], "--stock") == 0;
    const int first = 1 + scenario_on_stock;
    const bool lists_api = argc == 2 && strcmp(argv[1], "--list-api") == 0;
    if (lists_api || (argc == 2 && strcmp(argv[1], "--list-faults") == 0)) {
        list(lists_api ? api : faults);
        return 0;
    }
    if (argc <= first || strcmp(argv[first], "--list") == 0) {
        list(contract);
        if (!scenario_on_stock)
            list(plugin_only);
        return 0;
    }
    if (scenario_on_stock)
        unsetenv("NCCL_TUNER_PLUGIN");
    world_mpi_start();
    scenario_effort = 100;
    for (int i = first; i < argc; i++)
        run(find(argv[i]));
    world_mpi_stop();
    return 0;
}
