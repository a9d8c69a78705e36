/* Starting and staying off: all ranks make one choice, and none is left waiting. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/scenarios/job.h"
#include "tools/support/overhear.h"

void scenario_unhooked_rank(void) {
    __typeof__(ncclAllReduce) *unwrapped = UNWRAPPED(ncclAllReduce);
    struct job job = job_open();
    for (int call = 0; call < 3; call++) {
        struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
        overhear_begin();
        if (world.rank == 1) {
            MUST(unwrapped(sample.input, sample.output, sample.count, sample.type, ncclSum,
                           job.comm, job.stream));
        } else {
            MUST(sample_all_reduce(&sample, job.comm, job.stream));
            job.delegated++;
        }
        const bool was_told = strstr(overhear_end(), "calls do not reach the plugin") != NULL;
        REQUIRE(was_told == (world.rank == 1 && call == 0), "rank %d, call %d: told is %d",
                world.rank, call, was_told);
        job_finish(&job, &sample, 1);
    }
    const struct stats stats = job_close(&job);
    REQUIRE(strstr(stats.line, "calls do not reach the plugin") != NULL, "%s", stats.line);
}

/* The others give up waiting and delegate the first call, so the late rank must do so too. */
void scenario_late_rank(void) {
    struct job job = job_open();
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    world_barrier();
    if (world.rank == 1)
        sleep(3);
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job.delegated++;
    job_finish(&job, &sample, 1);
    job_warm_up(&job);
    job_close(&job);
}

static void check_one_rank_differs(const char *name, const char *value, const char *reason) {
    job_configure("auto");
    if (world.rank == 1)
        setenv(name, value, 1);
    overhear_begin();
    struct job job = job_adopt(world_new_comm(true));
    const char *said = overhear_end();
    unsetenv(name);
    REQUIRE(strstr(said, "is not accelerated") != NULL && strstr(said, reason) != NULL,
            "rank %d was told: %s", world.rank, said);

    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job.delegated++;
    job_finish(&job, &sample, 1);
    job_close(&job);
}

void scenario_ranks_differ(void) {
    check_one_rank_differs("LAMPREY_MAX_BYTES", "4K", "LAMPREY_MAX_BYTES differs between ranks");
    check_one_rank_differs("NCCL_P2P_DISABLE", "1", "turns peer access off");
}
