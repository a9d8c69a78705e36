#include "tests/scenarios/trouble.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tools/support/overhear.h"

struct job trouble_open(const char *algorithm, const char *name, const char *value) {
    job_configure(algorithm);
    setenv(name, value, 1);
    struct job job = job_adopt(world_new_comm(true));
    unsetenv(name);
    world_barrier();
    job_warm_up(&job);
    return job;
}

void trouble_require_within(int64_t start_ms, int64_t most_ms, const char *what) {
    const int64_t taken = lamprey_clock_ms() - start_ms;
    REQUIRE(scenario_effort == 1 || taken <= most_ms, "%s took %d ms", what, (int)taken);
}

void trouble_await_error(ncclComm_t comm, ncclResult_t expected) {
    ncclResult_t state = ncclSuccess;
    for (; state == ncclSuccess; usleep(1000))
        MUST(ncclCommGetAsyncError(comm, &state));
    REQUIRE(state == expected, "rank %d got error %d, not %d", world.rank, state, expected);
}

void trouble_require_said(const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *said = overhear_end();
    REQUIRE(strstr(said, text) != NULL, "rank %d was not told \"%s\", but: %s", world.rank, text,
            said);
}

void trouble_require_spoilt(const struct sample *sample) {
    const size_t bytes = sample->count * number_bytes(sample->type);
    unsigned char *around = malloc(bytes + 2);
    REQUIRE(around != NULL, "out of memory");
    gpu_copy((uintptr_t)around, (uintptr_t)sample->output - 1, bytes + 2);
    for (size_t i = 0; i < bytes + 2; i++)
        REQUIRE((around[i] == 0xff) == (i >= 1 && i <= bytes), "byte %zu of %zu is %#x", i, bytes,
                around[i]);
    free(around);
}
