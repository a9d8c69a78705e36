#include "tools/measure/contest.h"

#include <stdio.h>
#include <string.h>

#include "tools/command/complain.h"
#include "tools/measure/entry.h"
#include "tools/measure/labels.h"
#include "tools/measure/progress.h"
#include "tools/measure/setup_cost.h"
#include "tools/measure/timing.h"
#include "tools/support/require.h"
#include "tools/support/stats.h"
#include "tools/support/world_fork.h"

/* A prime, so that no misplaced tile or stripe goes unnoticed. */
enum { PERIOD = 4099 };

struct contest {
    const struct options *options;
    enum contender contender;
    struct trial *trial;
    struct timer timer;
    ncclComm_t comm;
    lamprey_team_t team;
    void *memory;        /* for the buffers, if NCCL or the team allocated it */
    ncclWindow_t window; /* over that memory */
    size_t issued[LAMPREY_TYPES][MOST_LISTED];
};

static int runs_for(const struct options *options, uint64_t bytes) {
    if (options->runs != 0)
        return (int)options->runs;
    return bytes <= 32 << 10 ? 100 : 10;
}

static struct series *series_of(const struct contest *contest) {
    return &contest->trial->series[contest->contender];
}

static void show_step(const struct contest *contest, const char *step) {
    progress_step(contest->trial, contest->contender, step);
}

static void measure(struct contest *contest, enum lamprey_type type, enum mode mode, int size) {
    static uint32_t seed;
    const uint64_t bytes = contest->options->sizes.items[size];
    char step[64];
    snprintf(step, sizeof step, "%s, %s, %s", mode_names[mode], type_name(type),
             lamprey_text_of_size(bytes).text);
    show_step(contest, step);

    struct sample sample = {.type = nccl_types[type],
                            .count = bytes / lamprey_types[type].bytes,
                            .values = SAMPLE_WHOLE,
                            .period = PERIOD,
                            .seed = ++seed,
                            .ranks = world.ranks,
                            .rank = world.rank};
    if (contest->memory != NULL)
        sample_place(&sample, (uintptr_t)contest->memory);
    else
        sample_create(&sample);
    struct workload workload = {.sample = &sample,
                                .comm = contest->comm,
                                .team = contest->team,
                                .is_zero_copy = contest->contender == ZERO_COPY,
                                .mode = mode,
                                .calls = (int)contest->options->calls,
                                .runs = runs_for(contest->options, bytes)};
    world_barrier();
    series_of(contest)->calls[type][mode][size] = timer_measure(&contest->timer, &workload);
    contest->issued[type][size] += workload.issued;
    sample_verify(&sample, 1);
    /* A peer may still be reading a window, and freeing would wait for its kernels. */
    world_barrier();
    if (contest->memory == NULL)
        sample_destroy(&sample);
}

/* The C API has no NCCL behind it here, so it gets only the messages that it serves. */
static bool takes_part(const struct contest *contest, enum lamprey_type type, int size) {
    if (contest->team == NULL)
        return true;
    struct sample sample = {.type = nccl_types[type],
                            .count =
                                contest->options->sizes.items[size] / lamprey_types[type].bytes};
    sample.input = sample.output = direct_buffer(contest->team);
    const lamprey_status_t answer = direct_all_reduce(&sample, contest->team, NULL);
    REQUIRE(answer == LAMPREY_SUCCESS || answer == LAMPREY_NOT_SERVED, "%s",
            lamprey_last_message());
    MUST(cu.StreamSynchronize(NULL));
    return answer == LAMPREY_SUCCESS;
}

static void measure_mode(struct contest *contest, enum mode mode) {
    const struct options *options = contest->options;
    if (!list_has(&options->modes, mode))
        return;
    for (int type = 0; type < options->types.count; type++)
        for (int size = 0; size < options->sizes.count; size++)
            if (takes_part(contest, options->types.items[type], size))
                measure(contest, options->types.items[type], mode, size);
    if (contest->contender != LAMPREY)
        return;
    show_step(contest, "an empty kernel");
    contest->trial->empty_kernel[mode] =
        timer_measure(&contest->timer, &(struct workload){.mode = mode,
                                                          .calls = (int)options->calls,
                                                          .runs = runs_for(options, 0)});
}

static size_t largest_sample_bytes(const struct options *options) {
    const struct list *sizes = &options->sizes;
    return sample_bytes(
        &(struct sample){.type = ncclUint8, .count = sizes->items[sizes->count - 1]});
}

static bool open_window(struct contest *contest) {
    const size_t bytes = largest_sample_bytes(contest->options);
    return world_max(ncclMemAlloc(&contest->memory, bytes)) == ncclSuccess &&
           world_max(ncclCommWindowRegister(contest->comm, contest->memory, bytes, &contest->window,
                                            NCCL_WIN_COLL_SYMMETRIC)) == ncclSuccess &&
           world_max(contest->window == NULL) == 0;
}

/* The plugin's counters must show that it served just the calls within its limits. */
static void close_plugins_comm(const struct contest *contest) {
    const struct stats stats = stats_from_destroying(contest->comm);
    const struct list *sizes = &contest->options->sizes;
    struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    size_t eligible = 0;
    for (int type = 0; type < LAMPREY_TYPES; type++)
        for (int size = 0; size < sizes->count; size++)
            if (settings.deterministic ||
                lamprey_limits_route(&stats.limits, type, sizes->items[size]) < LAMPREY_ALGORITHMS)
                eligible += contest->issued[type][size];
    if (stats.max_bytes == 0 || stats.fast != eligible)
        complain(EXIT_FAILURE, "the plugin did not serve its calls: %s",
                 stats.line + strlen("lamprey: "));
    series_of(contest)->served = stats.fast;
    series_of(contest)->is_deterministic = settings.deterministic;
    series_of(contest)->limits = stats.limits;
}

static void measure_all(struct contest *contest) {
    timer_open(&contest->timer, runs_for(contest->options, 0));
    /* Eager first: after a capture, eager calls also have to wait for possible replays. */
    measure_mode(contest, MODE_EAGER);
    measure_mode(contest, MODE_GRAPH);
    measure_mode(contest, MODE_MIXED);
    timer_close(&contest->timer);
    if (contest->contender == LAMPREY && list_has(&contest->options->modes, MODE_SETUP)) {
        show_step(contest, label_mode(MODE_SETUP));
        setup_cost_measure(contest->trial);
    }
}

static struct contest begin_contest(const struct options *options, enum contender contender,
                                    struct trial *trial) {
    progress_begin(contender);
    progress_step(trial, contender, "connecting");
    return (struct contest){.options = options, .contender = contender, .trial = trial};
}

static void end_contest(const struct contest *contest) {
    show_step(contest, "ending");
    progress_end();
}

/* Each has a team of its own, whose eager calls then come before any capture. */
static void run_through_api(const struct options *options, enum contender contender,
                            struct trial *trial) {
    struct contest contest = begin_contest(options, contender, trial);
    contest.team = direct_new_team(0, largest_sample_bytes(options));
    const char *why_off = direct_info(contest.team).not_accelerated;
    if (why_off != NULL)
        complain(EXIT_FAILURE, "the C API's team is not accelerated: %s", why_off);
    if (contender == ZERO_COPY)
        contest.memory = direct_buffer(contest.team);
    /* Over PCIe it would be the staged path under another name. */
    if (contender != ZERO_COPY || trial->link != LAMPREY_LINK_PCIE)
        measure_all(&contest);
    end_contest(&contest);
    DIRECT(lamprey_team_destroy(contest.team));
}

void contest_run(const struct options *options, enum contender contender, struct trial *trial) {
    entry_prepare(options, contender, trial);
    if (contender == DIRECT_CALL) {
        run_through_api(options, DIRECT_CALL, trial);
        run_through_api(options, ZERO_COPY, trial);
        return;
    }
    struct contest contest = begin_contest(options, contender, trial);
    contest.comm = world_new_comm(true);
    if (contender != BEST_NCCL || open_window(&contest))
        measure_all(&contest);
    else if (world.rank == 0)
        lamprey_report("NCCL has no symmetric windows here, so it is not timed at its best");
    end_contest(&contest);

    if (contest.window != NULL)
        MUST(ncclCommWindowDeregister(contest.comm, contest.window));
    if (contender >= LAMPREY)
        close_plugins_comm(&contest);
    else
        MUST(ncclCommDestroy(contest.comm));
}
