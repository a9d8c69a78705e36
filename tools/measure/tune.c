/* Turns timings into a tuning file. */
#include "config.h"
#include "plugin/core/plan.h"
#include "tools/measure/labels.h"
#include "tools/measure/output.h"

static double time_of(const struct options *options, const struct trial *trial, int contender,
                      int size) {
    return trial->series[contender]
        .calls[options->types.items[0]][options->modes.items[0]][size]
        .median;
}

/* A barrier competes with Lamport only for the sizes that it has been given. */
static bool is_rival(const struct lamprey_limits *limits, int algorithm, int later,
                     uint64_t bytes) {
    return lamprey_algorithms[later].is_lamport == lamprey_algorithms[algorithm].is_lamport ||
           bytes <= limits->bytes[later];
}

/*
 * A two-shot is offered what its one-shot leaves. Each keeps that up to the last size at which no
 * later algorithm is faster, short of the first at which NCCL is.
 */
static void choose_limit(const struct options *options, const struct trial *trial, int algorithm,
                         struct lamprey_limits *limits) {
    for (int size = 0; size < options->sizes.count; size++) {
        const uint64_t bytes = options->sizes.items[size];
        if (lamprey_algorithms[algorithm].is_two_shot && bytes <= limits->bytes[algorithm - 1])
            continue;
        const double time = time_of(options, trial, FORCED + algorithm, size);
        if (time_of(options, trial, STOCK_NCCL, size) <= time)
            return;
        bool is_fastest = true;
        for (int later = algorithm + 1; later < LAMPREY_ALGORITHMS; later++)
            is_fastest &= !is_rival(limits, algorithm, later, bytes) ||
                          time <= time_of(options, trial, FORCED + later, size);
        if (is_fastest)
            limits->bytes[algorithm] = bytes;
    }
}

struct lamprey_limits tuning_choose(const struct options *options, const struct trial *trial) {
    /* Integers fall through to the barriers, so those must win on their own from the first size. */
    static const int order[] = {LAMPREY_BARRIER_ONE_SHOT, LAMPREY_BARRIER_TWO_SHOT,
                                LAMPREY_LAMPORT_ONE_SHOT, LAMPREY_LAMPORT_TWO_SHOT};
    struct lamprey_limits limits = {{0}};
    for (int turn = 0; turn < LAMPREY_ALGORITHMS; turn++)
        choose_limit(options, trial, order[turn], &limits);
    return limits;
}

static void write_section(FILE *file, const struct options *options, const struct trial *trial) {
    const struct lamprey_limits limits = tuning_choose(options, trial);
    struct lamprey_plan plan;
    lamprey_plan_make(trial->ranks, (struct lamprey_hardware){0}, &limits, &plan);
    fprintf(file, "\n# Against NCCL %s. These limits take about %zu MiB on each GPU.\n",
            label_nccl(trial->nccl).text, lamprey_divide_up(plan.scratch_bytes, 1 << 20));
    fprintf(file, "ranks = %d\nlink = %s\n", trial->ranks, lamprey_link_names[trial->link]);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        fprintf(file, "%s = %s\n", lamprey_algorithms[algorithm].name,
                lamprey_text_of_size(limits.bytes[algorithm]).text);
}

void tuning_write(FILE *file, const struct results *results) {
    fprintf(file,
            "# For LAMPREY_TUNING, from lamprey tune " PACKAGE_VERSION ". A message goes to the "
            "first algorithm\n# whose limit it fits, or else to NCCL.\n"
            "format = %d\ngpu = %s\n",
            LAMPREY_TUNING_FORMAT, results->trials[0].gpu);
    for (int i = 0; i < results->count; i++)
        write_section(file, results->options, &results->trials[i]);
}
