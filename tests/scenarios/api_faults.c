/* The C API when a rank stays away, comes too late, leaves or disagrees. */
#include <unistd.h>

#include "tests/scenarios/crew.h"

static void await_error(const struct crew *crew, lamprey_status_t expected, const char *text) {
    while (lamprey_team_error(crew->team) == LAMPREY_SUCCESS)
        usleep(1000);
    EXPECT(lamprey_team_error(crew->team), expected, text);
}

static void finish_spoilt(const struct crew *crew, struct sample *sample) {
    MUST(cu.StreamSynchronize(crew->stream));
    trouble_require_spoilt(sample);
    sample_destroy(sample);
}

/* Rank 0 makes no call, and is the first to abort. */
void scenario_api_abort(void) {
    for (size_t algorithm = 0; algorithm < LENGTH(crew_algorithms); algorithm++) {
        struct crew crew = crew_open(crew_algorithms[algorithm], NULL, NULL);
        struct sample samples[] = {job_sample(ncclFloat32, 10007, SAMPLE_WHOLE),
                                   job_sample(ncclFloat32, 100, SAMPLE_WHOLE),
                                   job_sample(ncclFloat32, 100, SAMPLE_WHOLE)};
        if (world.rank != 0) {
            crew_zero_copy(&crew, &samples[0], 0);
            crew_all_reduce(&crew, &samples[1], crew.stream);
            crew_zero_copy(&crew, &samples[2], 1);
        }
        world_barrier();
        if (world.rank == 0)
            DIRECT(lamprey_team_abort(crew.team));
        await_error(&crew, LAMPREY_ERROR_ABORTED, "rank 0 has aborted");
        REQUIRE(world.rank == 0 || cu.StreamQuery(crew.stream) == CUDA_ERROR_NOT_READY,
                "the wait ended by itself");
        DIRECT(lamprey_team_abort(crew.team));
        EXPECT(direct_all_reduce(&samples[1], crew.team, crew.stream), LAMPREY_ERROR_ABORTED, "");
        for (size_t i = 0; i < LENGTH(samples); i++) {
            if (world.rank != 0)
                finish_spoilt(&crew, &samples[i]);
            else
                sample_destroy(&samples[i]);
        }
        crew_close(&crew);
    }
}

/*
 * Rank 1 gives up and moves on, though the others have seen it arrive. Rank 0 comes only then, in a
 * replay, which nothing on the host can hold back.
 */
static void check_late_rank(bool times_out) {
    struct crew crew =
        crew_open("auto", "LAMPREY_TIMEOUT", times_out && world.rank == 1 ? "500ms" : "off");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    gpu_begin_capture(crew.stream);
    crew_zero_copy(&crew, &sample, 0);
    CUgraphExec graph = gpu_end_capture(crew.stream);
    if (world.rank != 0)
        MUST(cu.GraphLaunch(graph, crew.stream));
    world_barrier();
    if (world.rank == 1 && !times_out)
        DIRECT(lamprey_team_abort(crew.team));
    if (world.rank == 1)
        MUST(cu.StreamSynchronize(crew.stream));
    world_barrier();
    if (world.rank == 0)
        MUST(cu.GraphLaunch(graph, crew.stream));
    finish_spoilt(&crew, &sample);
    if (times_out)
        await_error(&crew, LAMPREY_ERROR_TIMEOUT, "in call 1 (sum of 500 f32");
    MUST(cu.GraphExecDestroy(graph));
    crew_close(&crew);
}

void scenario_api_late_rank(void) {
    check_late_rank(true);
    check_late_rank(false);
}

static void close_spoilt(struct crew *crew, struct sample *sample) {
    crew_close(crew);
    if (world.rank != 0)
        trouble_require_spoilt(sample);
    sample_destroy(sample);
}

/* The others are in destroy already, where nobody can abort them. */
static void leave_during_a_call(void) {
    struct crew crew = crew_open("auto", NULL, NULL);
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    if (world.rank != 0)
        crew_all_reduce(&crew, &sample, crew.stream);
    world_barrier();
    if (world.rank == 1)
        await_error(&crew, LAMPREY_ERROR_RANK_LOST, "rank 0 has exited or ended");
    close_spoilt(&crew, &sample);
}

/* No event shows such a replay to the destroy. */
static void leave_during_an_unseen_replay(void) {
    const lamprey_config_t config = {sizeof config, JOB_MAX_BYTES, 0, LAMPREY_NO_GRAPH_EVENTS};
    struct crew crew = {.stream = gpu_new_stream()};
    DIRECT(
        lamprey_team_create(&config, world.rank, world.ranks, direct_all_gather, NULL, &crew.team));
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    if (world.rank != 0) {
        gpu_begin_capture(crew.stream);
        crew_all_reduce(&crew, &sample, crew.stream);
        CUgraphExec graph = gpu_end_capture(crew.stream);
        MUST(cu.GraphLaunch(graph, crew.stream));
        MUST(cu.GraphExecDestroy(graph));
    }
    world_barrier();
    close_spoilt(&crew, &sample);
}

void scenario_api_rank_leaves(void) {
    leave_during_a_call();
    leave_during_an_unseen_replay();
}

void scenario_api_mismatch(void) {
    struct crew crew = crew_open("auto", "LAMPREY_CHECK", "1");
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    if (world.rank != 0)
        crew_zero_copy(&crew, &sample, 0);
    world_barrier();
    if (world.rank == 0)
        EXPECT(direct_zero_copy(&sample, crew.team, 32, crew.stream), LAMPREY_ERROR_MISMATCH,
               "in all-reduce 1: rank 0: sum of 500 f32 at offset 32; rank");
    await_error(&crew, LAMPREY_ERROR_MISMATCH, "sum of 500 f32 at offset 0");
    crew_close(&crew);
    sample_destroy(&sample);
}
