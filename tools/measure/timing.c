#include "tools/measure/timing.h"

#include <stdlib.h>
#include <time.h>

#include "tools/support/require.h"
#include "tools/support/world_fork.h"

enum { COPIED_BYTES = 8 << 10, TILE_BYTES = LAMPREY_LAMPORT_THREADS * LAMPREY_PACK_BYTES };

extern const unsigned char fillers_fatbin[];

static CUfunction load_function(CUlibrary library, const char *name) {
    CUkernel kernel;
    CUfunction function;
    MUST(cu.LibraryGetKernel(&kernel, library, name));
    MUST(cu.KernelGetFunction(&function, kernel));
    return function;
}

void timer_open(struct timer *timer, int most_runs) {
    CUlibrary library;
    MUST(cu.LibraryLoadData(&library, fillers_fatbin, NULL, NULL, 0, NULL, NULL, 0));
    *timer = (struct timer){.stream = gpu_new_stream(),
                            .empty = load_function(library, "lamprey_bench_empty"),
                            .copy = load_function(library, "lamprey_bench_copy"),
                            .most_runs = most_runs};
    MUST(cu.MemAlloc(&timer->copied, (size_t)2 * COPIED_BYTES));
    for (int i = 0; i <= most_runs; i++)
        MUST(cu.EventCreate(&timer->events[i], CU_EVENT_DEFAULT));
}

void timer_close(struct timer *timer) {
    for (int i = 0; i <= timer->most_runs; i++)
        MUST(cu.EventDestroy(timer->events[i]));
    MUST(cu.MemFree(timer->copied));
    MUST(cu.StreamDestroy(timer->stream));
}

double timer_now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* An ordinary launch, not a dependent one. */
static void launch(const struct timer *timer, CUfunction function,
                   struct lamprey_kernel_args args) {
    const CUlaunchConfig config = {.gridDimX =
                                       args.bytes > TILE_BYTES ? args.bytes / TILE_BYTES : 1,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = LAMPREY_LAMPORT_THREADS,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .hStream = timer->stream};
    MUST(cu.LaunchKernelEx(&config, function, (void *[]){&args}, NULL));
}

static void copy_result(const struct timer *timer, const struct sample *sample) {
    struct lamprey_kernel_args args = {
        .input = timer->copied + COPIED_BYTES, .output = timer->copied, .bytes = COPIED_BYTES};
    if (sample != NULL) {
        args.input = (uintptr_t)sample->output;
        args.bytes = lamprey_smaller(sample->count * number_bytes(sample->type), COPIED_BYTES);
    }
    launch(timer, timer->copy, args);
}

static void all_reduce(const struct workload *workload, CUstream stream) {
    const struct sample *sample = workload->sample;
    if (workload->team == NULL)
        MUST(sample_all_reduce(sample, workload->comm, stream));
    else if (workload->is_zero_copy)
        DIRECT(direct_zero_copy(sample, workload->team, (uintptr_t)sample->input - sample->memory,
                                stream));
    else
        DIRECT(direct_all_reduce(sample, workload->team, stream));
}

static void issue_run(const struct timer *timer, struct workload *workload) {
    for (int call = 0; call < workload->calls; call++) {
        if (workload->sample != NULL)
            all_reduce(workload, timer->stream);
        else
            launch(timer, timer->empty, (struct lamprey_kernel_args){0});
        if (workload->mode == MODE_MIXED)
            copy_result(timer, workload->sample);
    }
    workload->issued += (size_t)workload->calls;
}

static double microseconds_between(CUevent start, CUevent end) {
    float milliseconds;
    MUST(cu.EventSynchronize(end));
    MUST(cu.EventElapsedTime(&milliseconds, start, end));
    return 1e3 * milliseconds;
}

/* Each run starts on an idle GPU, so that a full queue does not count as host time. */
static void time_eager(const struct timer *timer, struct workload *workload, double *device,
                       double *host) {
    issue_run(timer, workload);
    MUST(cu.StreamSynchronize(timer->stream));
    for (int run = 0; run < workload->runs; run++) {
        world_barrier();
        MUST(cu.EventRecord(timer->events[0], timer->stream));
        const double start = timer_now_us();
        issue_run(timer, workload);
        host[run] = timer_now_us() - start;
        MUST(cu.EventRecord(timer->events[1], timer->stream));
        device[run] = microseconds_between(timer->events[0], timer->events[1]);
    }
}

/* The replays follow one another, and an untimed one lines the ranks up. */
static void time_graph(const struct timer *timer, struct workload *workload, double *device) {
    gpu_begin_capture(timer->stream);
    issue_run(timer, workload);
    CUgraphExec graph = gpu_end_capture(timer->stream);
    MUST(cu.GraphLaunch(graph, timer->stream));
    MUST(cu.StreamSynchronize(timer->stream));
    world_barrier();
    for (int run = 0; run <= workload->runs; run++) {
        MUST(cu.GraphLaunch(graph, timer->stream));
        MUST(cu.EventRecord(timer->events[run], timer->stream));
    }
    for (int run = 0; run < workload->runs; run++)
        device[run] = microseconds_between(timer->events[run], timer->events[run + 1]);
    MUST(cu.GraphExecDestroy(graph));
}

static int compare_doubles(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void sort_per_call_on_slowest_rank(double *times, int runs, int calls) {
    for (int run = 0; run < runs; run++)
        times[run] = world_max(times[run]) / calls;
    qsort(times, (size_t)runs, sizeof *times, compare_doubles);
}

/* By nearest rank. */
static double percentile(const double *sorted, int runs, size_t percent) {
    return sorted[lamprey_divide_up((size_t)runs * percent, 100) - 1];
}

struct figure timer_measure(const struct timer *timer, struct workload *workload) {
    double device[MOST_RUNS] = {0};
    double host[MOST_RUNS] = {0};
    if (workload->mode == MODE_EAGER)
        time_eager(timer, workload, device, host);
    else
        time_graph(timer, workload, device);
    sort_per_call_on_slowest_rank(device, workload->runs, workload->calls);
    sort_per_call_on_slowest_rank(host, workload->runs, workload->calls);
    return (struct figure){percentile(device, workload->runs, 50),
                           percentile(device, workload->runs, 99),
                           percentile(host, workload->runs, 50), workload->runs};
}
