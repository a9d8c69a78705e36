/* Our kernels and the program's leave each other room on the GPU. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tests/gpu/kernels.h"
#include "tests/gpu/scenarios.h"
#include "tests/scenarios/job.h"

enum { MOST_MULTIPROCESSORS = 1024, PATIENCE_MS = 5000, SETTLING_US = 50000, FEW = 8 };

/* A kernel whose every block needs a multiprocessor to itself, as those of cuBLAS do. */
struct hog {
    struct test_launch launch;
    struct {
        _Atomic uint32_t started[MOST_MULTIPROCESSORS];
        _Atomic uint32_t released;
    } * words; /* shared with the kernel; they publish no other data */
};

static struct hog hog_open(unsigned blocks) {
    struct hog hog = {
        .launch = {test_kernel("linger"), gpu_new_stream(), blocks, 1,
                   test_gpu_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                   false}};
    MUST(cu.MemAllocHost((void **)&hog.words, sizeof *hog.words));
    return hog;
}

/* False unless all of its blocks come to run together. */
static bool hog_start(const struct hog *hog) {
    memset(hog->words, 0, sizeof *hog->words);
    test_launch(hog->launch,
                (void *[]){&(void *){hog->words->started}, &(void *){&hog->words->released}});
    const int64_t deadline = lamprey_clock_ms() + PATIENCE_MS;
    for (unsigned block = 0; block < hog->launch.blocks; block++)
        while (hog->words->started[block] == 0)
            if (lamprey_clock_ms() > deadline)
                return false;
    return true;
}

static void hog_stop(const struct hog *hog) {
    hog->words->released = 1;
    MUST(cu.StreamSynchronize(hog->launch.stream));
}

static void hog_close(const struct hog *hog) {
    MUST(cu.MemFreeHost(hog->words));
    MUST(cu.StreamDestroy(hog->launch.stream));
}

static int multiprocessors(void) {
    return test_gpu_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

/* All ranks but 0 wait in a graph of two calls, and rank 0 has a large kernel to run first. */
static void check_room_while_waiting(struct job *job, const struct hog *hog, size_t bytes) {
    struct sample sample = job_sample(ncclFloat32, bytes / 4, SAMPLE_ROUNDED);
    CUgraphExec graph = job_capture(job, &sample, 2);
    if (world.rank != 0)
        MUST(cu.GraphLaunch(graph, job->stream));
    world_barrier();
    usleep(SETTLING_US);
    bool has_room = world.rank != 0 || hog_start(hog);
    world_broadcast(&has_room, sizeof has_room);
    hog->words->released = 1;
    if (!has_room) {
        MUST(ncclCommAbort(job->comm));
        MUST(cu.CtxSynchronize());
        world_barrier();
    }
    REQUIRE(has_room, "calls of %zu bytes kept a large kernel off the GPU", bytes);
    if (world.rank == 0) {
        hog_stop(hog);
        MUST(cu.GraphLaunch(graph, job->stream));
    }
    job_finish(job, &sample, 1);
    MUST(cu.GraphExecDestroy(graph));
}

void scenario_room_while_waiting(void) {
    struct job job = job_open();
    const struct hog hog = hog_open(multiprocessors() / 2);
    job_warm_up(&job);
    /* Its first launch may change the context's settings, and wait for an idle GPU. */
    if (world.rank == 0) {
        REQUIRE(hog_start(&hog), "the GPU is not empty");
        hog_stop(&hog);
    }
    world_barrier();
    for (size_t bytes = 8 << 10; bytes < JOB_MAX_BYTES; bytes *= 2)
        check_room_while_waiting(&job, &hog, bytes);
    check_room_while_waiting(&job, &hog, JOB_MAX_BYTES);
    hog_close(&hog);
    job_close(&job);
}

/* The largest default message of two ranks. */
void scenario_few_multiprocessors(void) {
    const int sharers = world.gpus == 1 ? world.ranks : 1;
    const bool hogs = sharers == 1 || world.rank == 0;
    const struct hog hog = hog_open(multiprocessors() - FEW * sharers);
    job_configure("auto");
    unsetenv("LAMPREY_MAX_BYTES");
    struct job job = job_adopt(world_new_comm(true));
    job_warm_up(&job);
    struct sample sample = job_sample(ncclFloat32, (2 << 20) / 4, SAMPLE_ROUNDED);
    world_barrier();
    REQUIRE(!hogs || hog_start(&hog), "the GPU is not empty");
    world_barrier();
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job.fast++;
    const int64_t deadline = lamprey_clock_ms() + PATIENCE_MS;
    while (cu.StreamQuery(job.stream) == CUDA_ERROR_NOT_READY && lamprey_clock_ms() < deadline)
        lamprey_clock_nap();
    const bool is_done = cu.StreamQuery(job.stream) == CUDA_SUCCESS;
    world_barrier();
    hog_stop(&hog);
    job_finish(&job, &sample, 1);
    REQUIRE(is_done, "the call waited for more than %d multiprocessors", FEW);
    hog_close(&hog);
    job_close(&job);
}
