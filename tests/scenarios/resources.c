/* What the plugin takes from a process, and when. */
#include <stdlib.h>
#include <string.h>

#include "tests/scenarios/job.h"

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

static bool is_accelerated(ncclComm_t comm) {
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    world_barrier();
    MUST(sample_all_reduce(&sample, comm, NULL));
    job_finish(&(struct job){0}, &sample, 1);
    const struct stats stats = stats_from_destroying(comm);
    REQUIRE(stats.fast == 1 || strstr(stats.line, "LAMPREY_MAX_MEMORY") != NULL, "%s", stats.line);
    return stats.fast == 1;
}

/* Only rank 1 has the cap. Each communicator needs from 9 to 10 MiB, by the driver's rounding. */
void scenario_many_communicators(void) {
    enum { COMMUNICATORS = 64, FEWEST = 128 / 10, MOST = 128 / 9 };
    ncclComm_t comms[COMMUNICATORS];
    job_configure("auto");
    setenv("LAMPREY_MAX_BYTES", "2M", 1);
    if (world.rank == 1)
        setenv("LAMPREY_MAX_MEMORY", "128MiB", 1);
    for (int i = 0; i < COMMUNICATORS; i++)
        comms[i] = world_new_comm(true);
    int accelerated = 0;
    for (int i = 0; i < COMMUNICATORS; i++) {
        const bool is_fast = is_accelerated(comms[i]);
        REQUIRE(!is_fast || accelerated == i, "communicator %d came after the cap", i);
        accelerated += is_fast;
    }
    REQUIRE(accelerated >= FEWEST && accelerated <= MOST, "%d fit under the cap", accelerated);
    REQUIRE(is_accelerated(world_new_comm(true)), "the memory was not given back");
    unsetenv("LAMPREY_MAX_MEMORY");
}
