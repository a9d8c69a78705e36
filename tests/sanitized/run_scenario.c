/*
 * usage: run_scenario PLUGIN NAME PROCESSES
 * Runs a scenario on the stand-in, and requires that PLUGIN was the only copy of the plugin. It
 * may be liblamprey instead.
 */
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/scenarios/api.h"
#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tools/support/overhear.h"

/* clang-format off */
static const struct scenario scenarios[] = {
    CONTRACT_SCENARIOS(SCENARIO_ROW) PLUGIN_SCENARIOS(SCENARIO_ROW) FAULT_SCENARIOS(SCENARIO_ROW)
    WORLD_SCENARIOS(SCENARIO_ROW) API_SCENARIOS(SCENARIO_ROW) SCENARIO_ROW(api_one_process, 0)};
/* clang-format on */

static const char *plugin;
static const struct scenario *scenario;

static int count_copy(struct dl_phdr_info *object, size_t size, void *copies) {
    (void)size;
    if (strcmp(basename(object->dlpi_name), basename(plugin)) != 0)
        return 0;
    char *loaded = realpath(object->dlpi_name, NULL);
    char *wanted = realpath(plugin, NULL);
    REQUIRE(loaded != NULL && wanted != NULL && strcmp(loaded, wanted) == 0, "%s was loaded",
            object->dlpi_name);
    free(loaded);
    free(wanted);
    ++*(int *)copies;
    return 0;
}

/* Scenarios take stderr away to read the plugin's counts, and a report can fall into that time. */
static void show_what_was_overheard(int signal_number) {
    (void)signal_number;
    if (overhear_is_active())
        dprintf(STDERR_FILENO, "%s", overhear_end());
}

/* A rank ends with _exit, which skips the usual search. Only AddressSanitizer has one. */
static void look_for_leaks(void) {
    void (*search)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "__lsan_do_leak_check");
    if (search != NULL)
        search();
}

static void run_rank(void) {
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = show_what_was_overheard}, NULL);
    scenario->run();
    int copies = 0;
    dl_iterate_phdr(count_copy, &copies);
    REQUIRE(copies == 1, "%d copies of the plugin were loaded", copies);
    look_for_leaks();
}

int main(int argc, char **argv) {
    REQUIRE(argc == 4, "usage: run_scenario PLUGIN NAME PROCESSES");
    plugin = argv[1];
    for (size_t row = 0; row < LENGTH(scenarios); row++)
        if (strcmp(argv[2], scenarios[row].name) == 0)
            scenario = &scenarios[row];
    REQUIRE(scenario != NULL, "there is no scenario %s", argv[2]);
    return on_standin((int)strtol(argv[3], NULL, 10), -1, NULL, run_rank) ? 0 : 1;
}
