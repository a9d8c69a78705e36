/* Communicators that are made from others. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/scenarios/job.h"
#include "tests/support/later_nccl.h"

static struct job split(const struct job *parent, int color, int key) {
    /* A non-blocking parent's thread stores the child late, and the child is then polled too. */
    ncclComm_t volatile comm = NULL;
    MUST(world_await(parent->comm,
                     ncclCommSplit(parent->comm, color, key, (ncclComm_t *)&comm, NULL)));
    while (comm == NULL)
        usleep(1000);
    MUST(world_await(comm, ncclInProgress));
    return job_adopt(comm);
}

static void check_splits(bool blocking) {
    struct job parent = job_open_as(blocking);
    job_warm_up(&parent);
    /* Reversed, so that sums go by the child's ranks and not by the parent's. */
    struct job child =
        split(&parent, world.ranks > 2 ? world.rank % 2 : 0, world.ranks - world.rank);
    job_check_sum(&child, world.ranks > 2 ? (uint32_t)world.rank % 2 : 0);
    job_warm_up(&parent);
    job_close(&parent);
    job_check_sum(&child, 0);
    job_close(&child);
}

void scenario_split(void) {
    check_splits(true);
    check_splits(false);
}

/* The even and the odd ranks each shrink the other half away. NCCL gives both children one id. */
void scenario_shrink(void) {
    struct job parent = job_open();
    job_warm_up(&parent);
    int excluded[4];
    int count = 0;
    for (int rank = 1 - world.rank % 2; rank < world.ranks; rank += 2)
        excluded[count++] = rank;
    ncclComm_t comm;
    MUST(ncclCommShrink(parent.comm, excluded, count, &comm, NULL, NCCL_SHRINK_DEFAULT));
    struct job child = job_adopt(comm);
    job_check_sum(&child, (uint32_t)world.rank % 2);
    job_close(&child);
    job_close(&parent);
}

/* The last rank joins the others' communicator. */
void scenario_grow(void) {
    const bool is_new = world.rank == world.ranks - 1;
    job_configure("auto");
    ncclUniqueId id = world_new_id();
    ncclComm_t old = NULL;
    if (!is_new)
        MUST(ncclCommInitRank(&old, world.ranks - 1, id, world.rank));
    if (world.rank == 0)
        MUST(ncclCommGetUniqueId(old, &id));
    world_broadcast(&id, sizeof id);

    ncclComm_t comm;
    MUST(ncclCommGrow(old, world.ranks, is_new || world.rank == 0 ? &id : NULL,
                      is_new ? world.rank : -1, &comm, NULL));
    struct job grown = job_adopt(comm);
    job_warm_up(&grown);
    job_close(&grown);
    if (!is_new) {
        struct job parent = job_adopt(old);
        job_check_sum(&parent, 0);
        job_close(&parent);
    }
}

/* Two stages on a node each: two tensor-parallel ranks sum, and pass the result on to be summed. */
void scenario_pipeline(void) {
    enum { STAGE_RANKS = 2, BATCHES = 4 };
    const int stage = world.rank / STAGE_RANKS;
    setenv("NCCL_HOSTID", stage == 0 ? "first-stage" : "second-stage", 1);
    struct job all = job_open();
    struct job tensor = split(&all, stage, world.rank);

    for (int batch = 0; batch < BATCHES; batch++) {
        struct sample hidden = job_describe(ncclBfloat16, JOB_SMALL_COUNT, SAMPLE_WHOLE);
        hidden.in_place = true;
        hidden.rank %= STAGE_RANKS;
        hidden.ranks = STAGE_RANKS;
        sample_create(&hidden);
        struct sample loss = job_sample(ncclFloat32, 1, SAMPLE_WHOLE);

        if (stage == 1)
            MUST(ncclRecv(hidden.input, hidden.count, hidden.type, world.rank - STAGE_RANKS,
                          all.comm, all.stream));
        job_all_reduce(&tensor, &hidden, all.stream);
        if (stage == 0)
            MUST(ncclSend(hidden.output, hidden.count, hidden.type, world.rank + STAGE_RANKS,
                          all.comm, all.stream));
        MUST(sample_all_reduce(&loss, all.comm, all.stream));
        all.delegated++;
        job_finish(&all, &loss, 1);
        sample_verify(&hidden, stage + 1);
        sample_destroy(&hidden);
    }
    job_close(&tensor);
    job_close(&all);
}
