/* Groups, and non-blocking communicators, whose launch is held back in the same way. */
#include "tests/scenarios/job.h"

static void check_nested(struct job *job) {
    struct sample samples[20];
    for (size_t i = 0; i < LENGTH(samples); i++)
        samples[i] = job_sample(ncclBfloat16, JOB_SMALL_COUNT + i, SAMPLE_ROUNDED);
    MUST(ncclGroupStart());
    MUST(ncclGroupStart());
    for (size_t i = 0; i < LENGTH(samples); i++)
        job_all_reduce(job, &samples[i], job->stream);
    MUST(ncclGroupEnd());
    /* Nothing may have been launched yet, so the inputs can still change. */
    samples[0].seed++;
    sample_fill(&samples[0]);
    MUST(ncclGroupEnd());
    job_finish(job, samples, LENGTH(samples));
}

static void check_grouped_on_one_rank(struct job *job, size_t calls) {
    struct sample samples[2];
    for (size_t i = 0; i < calls; i++)
        samples[i] =
            job_sample(i == 0 ? ncclFloat32 : ncclFloat16, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    if (world.rank == 0)
        MUST(ncclGroupStart());
    for (size_t i = 0; i < calls; i++)
        job_all_reduce(job, &samples[i], job->stream);
    if (world.rank == 0)
        MUST(ncclGroupEnd());
    job_finish(job, samples, calls);
}

/* A group holds up all of its streams, so waiting for one of them is enough. */
static void check_mixed(struct job *job, bool captured) {
    struct sample samples[] = {job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE),
                               job_sample(ncclFloat16, JOB_SMALL_COUNT, SAMPLE_ROUNDED)};
    CUstream other = gpu_new_stream();
    if (captured)
        gpu_begin_capture(job->stream);
    else
        gpu_delay(other, JOB_DELAY_US);
    MUST(ncclGroupStart());
    job_all_reduce(job, &samples[0], job->stream);
    job_all_reduce(job, &samples[1], job->stream);
    job_all_reduce(job, &samples[2], captured ? job->stream : other);
    MUST(world_await(job->comm, ncclGroupEnd()));
    if (captured) {
        CUgraphExec graph = gpu_end_capture(job->stream);
        MUST(cu.GraphLaunch(graph, job->stream));
        MUST(cu.GraphExecDestroy(graph));
    }
    job_finish(job, samples, LENGTH(samples));
    MUST(cu.StreamDestroy(other));
}

/* Rank 1 needs rank 0's send before or after the sum, so in rank 0's group neither may wait. */
static void check_send_beside_ours(struct job *job, bool receives_first) {
    struct sample sum = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    struct sample letter = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    if (world.rank == 0)
        MUST(ncclGroupStart());
    if (world.rank == 1 && receives_first)
        MUST(ncclRecv(letter.output, letter.count, letter.type, 0, job->comm, job->stream));
    job_all_reduce(job, &sum, job->stream);
    if (world.rank == 1 && !receives_first)
        MUST(ncclRecv(letter.output, letter.count, letter.type, 0, job->comm, job->stream));
    if (world.rank == 0) {
        MUST(ncclSend(letter.input, letter.count, letter.type, 1, job->comm, job->stream));
        MUST(ncclGroupEnd());
    }
    job_finish(job, &sum, 1);
    /* Rank 0's input is the sum over a world of one. */
    letter.ranks = 1;
    if (world.rank == 1)
        sample_verify(&letter, 1);
    sample_destroy(&letter);
}

/* Only rank 0 does this, so a call that ran or kept its number would put it out of step. */
static void discard_a_group(struct job *job) {
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    if (world.rank == 0) {
        MUST(ncclGroupStart());
        MUST(sample_all_reduce(&sample, job->comm, job->stream));
        REQUIRE(ncclSend(sample.input, 1, ncclNumTypes, 1, job->comm, job->stream) ==
                    ncclInvalidArgument,
                "a bad type was accepted");
        REQUIRE(ncclGroupEnd() == ncclInvalidArgument, "the group's error was lost");
    }
    sample_destroy(&sample);
}

static void check_simulated(struct job *job) {
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    ncclSimInfo_t estimate = NCCL_SIM_INFO_INITIALIZER;
    MUST(ncclGroupStart());
    MUST(sample_all_reduce(&sample, job->comm, job->stream));
    MUST(ncclGroupSimulateEnd(&estimate));
    REQUIRE(estimate.estimatedTime > 0, "the estimate is %g", estimate.estimatedTime);
    job->delegated++;
    job_warm_up(job);
    sample_destroy(&sample);
}

/* An eager group in the middle of a capture that holds one too. */
static void check_mixed_during_capture(struct job *job) {
    struct sample samples[4];
    for (size_t i = 0; i < LENGTH(samples); i++)
        samples[i] =
            job_sample(ncclFloat32, i % 2 ? JOB_LARGE_COUNT : JOB_SMALL_COUNT, SAMPLE_WHOLE);
    CUstream capturing = gpu_new_stream();
    MUST(cu.StreamBeginCapture(capturing, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (size_t first = 0; first < LENGTH(samples); first += 2) {
        MUST(ncclGroupStart());
        job_all_reduce(job, &samples[first], first == 0 ? capturing : job->stream);
        job_all_reduce(job, &samples[first + 1], first == 0 ? capturing : job->stream);
        MUST(ncclGroupEnd());
    }
    CUgraphExec graph = gpu_end_capture(capturing);
    MUST(cu.GraphLaunch(graph, job->stream));
    job_finish(job, samples, LENGTH(samples));
    MUST(cu.GraphExecDestroy(graph));
    MUST(cu.StreamDestroy(capturing));
}

void scenario_groups(void) {
    struct job job = job_open();
    check_nested(&job);
    check_mixed(&job, false);
    check_mixed(&job, true);
    job_close(&job);
}

void scenario_grouped_on_one_rank(void) {
    struct job job = job_open();
    check_grouped_on_one_rank(&job, 1);
    job_close(&job);
}

void scenario_group_during_capture(void) {
    struct job job = job_open();
    job_warm_up(&job);
    check_mixed(&job, false);
    check_mixed_during_capture(&job);
    job_close(&job);
}

void scenario_group_with_send(void) {
    /* Each order on a new connection, and then on one that NCCL has made already. */
    for (int receives_first = 1; receives_first >= 0; receives_first--) {
        struct job job = job_open();
        job_warm_up(&job);
        check_send_beside_ours(&job, receives_first);
        check_send_beside_ours(&job, receives_first);
        job_close(&job);
    }
}

void scenario_groups_that_do_not_launch(void) {
    struct job job = job_open();
    discard_a_group(&job);
    world_barrier();

    /* Rank 0 handed its call to NCCL before the others had arrived, so that number is NCCL's. */
    struct sample first = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    MUST(sample_all_reduce(&first, job.comm, job.stream));
    job.delegated += world.rank == 0 ? 2 : 1;
    job_finish(&job, &first, 1);
    job_warm_up(&job);

    discard_a_group(&job);
    job_warm_up(&job);
    check_simulated(&job);
    job_close(&job);
}

/* NCCL sorts a group's communicators, so ranks may name them in opposite orders on one stream. */
void scenario_two_communicators(void) {
    struct job jobs[] = {job_open(), job_open()};
    struct sample samples[4];
    for (size_t i = 0; i < LENGTH(samples); i++)
        samples[i] = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED);
    MUST(ncclGroupStart());
    for (int turn = 0; turn < 2; turn++) {
        const int which = (turn + world.rank) % 2;
        job_all_reduce(&jobs[which], &samples[which], jobs[0].stream);
        job_all_reduce(&jobs[which], &samples[which + 2], jobs[0].stream);
    }
    MUST(ncclGroupEnd());
    job_finish(&jobs[0], samples, LENGTH(samples));
    job_close(&jobs[0]);
    job_warm_up(&jobs[1]);
    job_close(&jobs[1]);
}

/* Rank 0 groups a sum on one communicator with a large one on another, which the rest do first. */
static void check_two_non_blocking(struct job *job) {
    struct job second = job_open_as(false);
    struct sample samples[] = {job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE),
                               job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED)};
    /* NCCL loads and connects in its first call, which needs an idle GPU. */
    job_all_reduce(&second, &samples[0], job->stream);
    MUST(cu.StreamSynchronize(job->stream));
    sample_fill(&samples[0]);

    if (world.rank == 0)
        MUST(ncclGroupStart());
    job_all_reduce(&second, &samples[0], job->stream);
    job_all_reduce(job, &samples[1], job->stream);
    if (world.rank == 0)
        MUST(world_await(second.comm, ncclGroupEnd()));
    job_finish(job, samples, LENGTH(samples));
    job_close(&second);
}

/* For the plugin only: stock NCCL can hang when ranks group their calls differently. */
void scenario_uneven_groups(void) {
    struct job job = job_open();
    check_grouped_on_one_rank(&job, 2);
    job_close(&job);

    job = job_open_as(false);
    job_warm_up(&job);
    check_two_non_blocking(&job);
    job_close(&job);
}

void scenario_non_blocking(void) {
    struct job job = job_open_as(false);
    job_warm_up(&job);
    check_mixed(&job, false);

    /* NCCL launches its call from another thread, later. Ours must still come after it. */
    struct sample samples[] = {job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE),
                               job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED)};
    CUstream other = gpu_new_stream();
    gpu_delay(other, JOB_DELAY_US);
    job_all_reduce(&job, &samples[0], other);
    job_all_reduce(&job, &samples[1], job.stream);
    job_finish(&job, samples, LENGTH(samples));
    MUST(cu.StreamDestroy(other));
    job_close(&job);
}
