/* What the plugin takes from a process, and when. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/scenarios/job.h"
#include "tools/support/overhear.h"

/* Each type's first use comes while an earlier call waits for rank 0, so it must load nothing. */
void scenario_lazy_loading(void) {
    static const ncclDataType_t types[] = {ncclFloat32, ncclFloat16, ncclBfloat16, ncclFloat64,
                                           ncclInt8,    ncclUint32,  ncclInt64};
    struct job job = job_open();
    struct sample samples[LENGTH(types)];
    job_warm_up(&job);
    for (size_t i = 0; i < LENGTH(types); i++)
        samples[i] = job_sample(types[i], i % 2 == 0 ? 100 : 50000, SAMPLE_ROUNDED);
    if (world.rank == 0)
        world_barrier();
    for (size_t i = 0; i < LENGTH(types); i++)
        job_all_reduce(&job, &samples[i], job.stream);
    if (world.rank != 0)
        world_barrier();
    job_finish(&job, samples, LENGTH(samples));
    job_close(&job);
}

/* On a thread of its own, since each of NCCL's destroys sleeps for up to a second. */
static void *destroy(void *comm) {
    MUST(ncclCommDestroy(comm));
    return NULL;
}

static int count_accelerated(const char *said, int communicators) {
    int accelerated = 0;
    for (struct stats stats; (said = stats_parse(said, &stats)) != NULL; communicators--) {
        REQUIRE(stats.fast == 1 || strstr(stats.line, "LAMPREY_MAX_MEMORY") != NULL, "%s",
                stats.line);
        accelerated += (int)stats.fast;
    }
    REQUIRE(communicators == 0, "%d communicators did not report", communicators);
    return accelerated;
}

/* Only rank 1 has the cap. Each communicator needs from 9 to 10 MiB, by the driver's rounding. */
void scenario_many_communicators(void) {
    enum { COMMUNICATORS = 64, FEWEST = 128 / 10, MOST = 128 / 9 };
    ncclComm_t comms[COMMUNICATORS];
    job_configure("auto");
    setenv("LAMPREY_MAX_BYTES", "2M", 1);
    if (world.rank == 1)
        setenv("LAMPREY_MAX_MEMORY", "128MiB", 1);
    for (int i = 0; i < COMMUNICATORS; i++) {
        comms[i] = world_new_comm(true);
        world_barrier();
        job_check_whole_sum(comms[i], JOB_SMALL_COUNT);
    }
    pthread_t threads[COMMUNICATORS];
    overhear_begin();
    for (int i = 0; i < COMMUNICATORS; i++)
        MUST(pthread_create(&threads[i], NULL, destroy, comms[i]));
    for (int i = 0; i < COMMUNICATORS; i++)
        MUST(pthread_join(threads[i], NULL));
    const int accelerated = count_accelerated(overhear_end(), COMMUNICATORS);
    REQUIRE(accelerated >= FEWEST && accelerated <= MOST, "%d fit under the cap", accelerated);

    /* The memory is free again. */
    struct job job = job_open();
    job_warm_up(&job);
    job_close(&job);
    unsetenv("LAMPREY_MAX_MEMORY");
}
