#include "tests/scenarios/trouble.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tools/support/overhear.h"

struct job trouble_open(const char *algorithm, const char *name, const char *value) {
    struct job job = job_open_with(algorithm, name, value);
    world_barrier();
    job_warm_up(&job);
    return job;
}

bool trouble_is_timed(void) {
    return scenario_effort > 1 && !scenario_on_stock && getenv("SCENARIO_UNTIMED") == NULL;
}

static void note_time(void *time) {
    /* Pairs with the load after the wait for the stream. */
    atomic_store((_Atomic int64_t *)time, lamprey_clock_ms());
}

void trouble_abort(const struct job *job) {
    enum { DRAIN_MS = 250, ABORT_MS = 1000 };
    _Atomic int64_t drained = 0;
    MUST(cu.LaunchHostFunc(job->stream, note_time, &drained));
    const int64_t start = lamprey_clock_ms();
    MUST(ncclCommAbort(job->comm));
    const int64_t returned = lamprey_clock_ms();
    MUST(cu.StreamSynchronize(job->stream));
    const int to_drain = drained > start ? (int)(drained - start) : 0;
    REQUIRE(!trouble_is_timed() || (to_drain <= DRAIN_MS && returned - start <= ABORT_MS),
            "the stream drained in %d ms, and the abort took %d", to_drain,
            (int)(returned - start));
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
