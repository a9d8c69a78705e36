/* The statistics file of a process that goes on running, and replays graphs. */
#include <string.h>
#include <unistd.h>

#include "tests/scenarios/stats_file.h"

static CUgraphExec capture_mixture(struct job *job, const struct sample *small,
                                   const struct sample *large) {
    gpu_begin_capture(job->stream);
    job_all_reduce(job, small, job->stream);
    job_all_reduce(job, large, job->stream);
    MUST(ncclGroupStart());
    job_all_reduce(job, small, job->stream);
    job_all_reduce(job, large, job->stream);
    MUST(ncclGroupEnd());
    job_all_reduce(job, small, job->stream);
    return gpu_end_capture(job->stream);
}

static void replay(const struct job *job, CUgraphExec graph, int times) {
    for (int time = 0; time < times; time++)
        MUST(cu.GraphLaunch(graph, job->stream));
    MUST(cu.StreamSynchronize(job->stream));
    MUST(cu.GraphExecDestroy(graph));
}

void scenario_statistics(void) {
    stats_file_choose();
    struct job job = job_open();
    stats_file_require("\"fast\": 0, \"delegated\": 0, \"rows\": []");
    struct sample samples[] = {job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_ROUNDED),
                               job_sample(ncclFloat32, JOB_LARGE_COUNT, SAMPLE_WHOLE)};
    world_barrier();
    for (size_t i = 0; i < LENGTH(samples); i++)
        job_all_reduce(&job, &samples[i], job.stream);
    MUST(cu.StreamSynchronize(job.stream));
    for (size_t i = 0; i < LENGTH(samples); i++)
        sample_fill(&samples[i]);

    CUgraphExec mixture = capture_mixture(&job, &samples[0], &samples[1]);
    CUgraphExec single = job_capture(&job, &samples[0], 1);
    CUgraphExec unused = job_capture(&job, &samples[0], 2);
    replay(&job, mixture, 4);
    replay(&job, single, 10);
    replay(&job, unused, 0);
    job_finish(&job, samples, LENGTH(samples));

    while (strstr(stats_file_read(), "\"fast\": 23, \"delegated\": 9,") == NULL)
        usleep(10000);
    stats_file_require("\"ended\": false, \"counts_replays\": true");
    stats_file_require("{\"algorithm\": \"lamport-one-shot\", \"up_to_bytes\": 2048, "
                       "\"calls\": 23, \"replayed\": 22, \"captured\": 6}");
    stats_file_require("{\"reason\": \"too-large\", \"up_to_bytes\": 1048576, "
                       "\"calls\": 9, \"replayed\": 8, \"captured\": 2}");
    job_warm_up(&job);
    job_close(&job);
    stats_file_require("\"fast\": 24, \"delegated\": 9,");
    stats_file_require("\"ended\": true");
    stats_file_remove();
}
