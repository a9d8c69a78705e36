/* Several ranks in one process: driven by one thread, by a thread each, and both in one job. */
#include <pthread.h>

#include "tests/scenarios/trouble.h"
#include "tests/support/later_nccl.h"
#include "tools/support/overhear.h"

enum { MAX_LOCAL_RANKS = 4, CALLS = 3 };

struct local_rank {
    ncclUniqueId id;
    int device;
    struct job job;
    struct sample sample;
};

static void prepare(struct local_rank *locals, int count, int first_rank, int ranks) {
    const struct sample common =
        job_describe(ncclFloat16, 5000, scenario_on_stock ? SAMPLE_WHOLE : SAMPLE_ROUNDED);
    job_configure("auto");
    for (int i = 0; i < count; i++) {
        struct local_rank *local = &locals[i];
        *local = (struct local_rank){.device = (first_rank + i) % world.gpus, .sample = common};
        gpu_use(local->device);
        local->job = job_adopt(NULL);
        local->sample.rank = first_rank + i;
        local->sample.ranks = ranks;
        sample_create(&local->sample);
    }
}

static void verify(struct local_rank *locals, int count) {
    for (int i = 0; i < count; i++) {
        gpu_use(locals[i].device);
        MUST(cu.StreamSynchronize(locals[i].job.stream));
        sample_verify(&locals[i].sample, 1);
        locals[i].sample.seed++;
        sample_fill(&locals[i].sample);
    }
}

/* NCCL frees a process's ranks with the last of them, so their lines come together. */
static void close_all(struct local_rank *locals, int count) {
    for (int i = 0; i < count; i++) {
        gpu_use(locals[i].device);
        sample_destroy(&locals[i].sample);
        MUST(cu.StreamDestroy(locals[i].job.stream));
    }
    gpu_use(world.rank % world.gpus);
    overhear_begin();
    for (int i = 0; i < count; i++)
        MUST(ncclCommDestroy(locals[i].job.comm));
    const char *text = overhear_end();
    struct stats stats;
    unsigned reported = 0;
    while ((text = stats_parse(text, &stats)) != NULL) {
        REQUIRE(stats.fast == locals[0].job.fast && stats.delegated == 0, "%s", stats.line);
        reported |= 1U << (stats.rank - locals[0].sample.rank);
    }
    REQUIRE(reported == (scenario_on_stock ? 0 : (1U << count) - 1), "ranks %#x reported",
            reported);
}

/* Whichever device is current stays so throughout. */
static void reduce_in_one_group(struct local_rank *locals, int count, int calls_each) {
    MUST(ncclGroupStart());
    for (int i = 0; i < count; i++)
        for (int call = 0; call < calls_each; call++)
            job_all_reduce(&locals[i].job, &locals[i].sample, locals[i].job.stream);
    MUST(ncclGroupEnd());
}

static void suspend_and_resume(const ncclComm_t *comms, int ranks) {
    for (int resumes = 0; resumes < 2; resumes++) {
        MUST(ncclGroupStart());
        for (int rank = 0; rank < ranks; rank++)
            MUST(resumes ? ncclCommResume(comms[rank])
                         : ncclCommSuspend(comms[rank], NCCL_SUSPEND_MEM));
        MUST(ncclGroupEnd());
    }
}

static void open_all(struct local_rank *locals, ncclComm_t *comms, int ranks) {
    int devices[MAX_LOCAL_RANKS] = {0};
    prepare(locals, ranks, 0, ranks);
    for (int rank = 0; rank < ranks; rank++)
        devices[rank] = locals[rank].device;
    MUST(ncclCommInitAll(comms, ranks, devices));
    for (int rank = 0; rank < ranks; rank++)
        locals[rank].job.comm = comms[rank];
}

static void drive_all_ranks(int ranks) {
    struct local_rank locals[MAX_LOCAL_RANKS];
    ncclComm_t comms[MAX_LOCAL_RANKS];
    open_all(locals, comms, ranks);
    for (int call = 0; call < CALLS; call++)
        reduce_in_one_group(locals, ranks, 1);
    verify(locals, ranks);
    if (ncclCommSuspend != NULL)
        suspend_and_resume(comms, ranks);
    /* More of the first rank's calls than a launch queue holds. */
    reduce_in_one_group(locals, ranks, 15 * scenario_effort);
    verify(locals, ranks);
    close_all(locals, ranks);
}

void scenario_one_thread(void) {
    for (int ranks = 2; ranks <= MAX_LOCAL_RANKS; ranks++)
        drive_all_ranks(ranks);
}

/* NCCL ends a rank's tuner only with the last rank of its process, which here is the one waiting.
 */
void scenario_local_rank_leaves(void) {
    struct local_rank locals[2];
    ncclComm_t comms[2];
    open_all(locals, comms, 2);
    reduce_in_one_group(locals, 2, 1);
    verify(locals, 2);
    overhear_begin();
    MUST(ncclCommAbort(comms[1]));
    gpu_use(locals[0].device);
    job_all_reduce(&locals[0].job, &locals[0].sample, locals[0].job.stream);
    trouble_await_error(comms[0], ncclRemoteError);
    MUST(ncclCommAbort(comms[0]));
    trouble_require_said("rank 1 has exited or ended the communicator, while rank 0 waits");
    for (int rank = 0; rank < 2; rank++) {
        gpu_use(locals[rank].device);
        sample_destroy(&locals[rank].sample);
        MUST(cu.StreamDestroy(locals[rank].job.stream));
    }
}

static void *join_world(void *argument) {
    struct local_rank *local = argument;
    gpu_use(local->device);
    MUST(ncclCommInitRank(&local->job.comm, local->sample.ranks, local->id, local->sample.rank));
    return NULL;
}

static void *reduce_alone(void *argument) {
    struct local_rank *local = argument;
    gpu_use(local->device);
    for (int call = 0; call < CALLS; call++)
        job_all_reduce(&local->job, &local->sample, local->job.stream);
    return NULL;
}

static void on_two_threads(void *(*body)(void *), struct local_rank *locals) {
    pthread_t threads[2];
    for (size_t i = 0; i < LENGTH(threads); i++)
        MUST(pthread_create(&threads[i], NULL, body, &locals[i]));
    for (size_t i = 0; i < LENGTH(threads); i++)
        MUST(pthread_join(threads[i], NULL));
}

/* The processes take turns in having a thread for each rank, and one thread for both. */
void scenario_threads(void) {
    struct local_rank locals[2];
    prepare(locals, 2, 2 * world.rank, 2 * world.ranks);
    locals[0].id = locals[1].id = world_new_id();
    on_two_threads(join_world, locals);
    for (int round = 0; round < 4; round++) {
        if ((round + world.rank) % 2 == 0)
            on_two_threads(reduce_alone, locals);
        else
            for (int call = 0; call < CALLS; call++)
                reduce_in_one_group(locals, 2, 1);
        verify(locals, 2);
    }
    close_all(locals, 2);
}
