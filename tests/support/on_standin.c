#include "tests/support/on_standin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>

#include "tests/support/standin/inspect.h"
#include "tools/support/require.h"
#include "tools/support/world_fork.h"

#define STANDIN(function) ((__typeof__(function) *)find_in_standin(#function))

static void (*prepare_rank)(void);
static void (*run_rank)(void);

static void *find_in_standin(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver != NULL ? dlsym(driver, name) : NULL;
    REQUIRE(function != NULL, "the stand-in is not first on LD_LIBRARY_PATH; use make check");
    return function;
}

int count_violations(void) {
    return STANDIN(standin_violations)();
}

int count_launches(const char *part) {
    return STANDIN(standin_launches)(part);
}

int count_handovers(void) {
    return STANDIN(standin_handovers)();
}

void set_fault(const char *fault) {
    STANDIN(standin_set_fault)(fault);
}

static int count_open_files(void) {
    int open = 0;
    for (int file = 0; file < 256; file++)
        open += fcntl(file, F_GETFD) >= 0;
    return open;
}

static void checked_rank(void) {
    setenv("NCCL_TUNER_PLUGIN", "lamprey", 0);
    /* Eight ranks may share two busy cores. */
    setenv("LAMPREY_SETUP_TIMEOUT", "60s", 1);
    if (prepare_rank != NULL)
        prepare_rank();
    const int files = count_open_files();
    REQUIRE(count_violations() == 0, "violations before the start");
    world_take_gpu();
    run_rank();
    REQUIRE(count_violations() == 0, "rank %d broke the driver's rules", world.rank);
    const int alive = STANDIN(standin_live_objects)();
    REQUIRE(alive == 0, "rank %d left %d GPU resources", world.rank, alive);
    REQUIRE(count_open_files() == files, "rank %d left files open", world.rank);
}

bool on_standin(int ranks, int doomed, void (*prepare)(void), void (*body)(void)) {
    prepare_rank = prepare;
    run_rank = body;
    return world_fork(ranks, doomed, checked_rank);
}
