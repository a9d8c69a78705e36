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

/*
 * An algorithm is offered what the earlier ones leave. It keeps that up to the last size at which
 * no later one is faster, short of the first at which NCCL is.
 */
static uint64_t choose_limit(const struct options *options, const struct trial *trial,
                             int algorithm, uint64_t taken) {
    uint64_t limit = 0;
    for (int size = 0; size < options->sizes.count; size++) {
        if (options->sizes.items[size] <= taken)
            continue;
        const double time = time_of(options, trial, FORCED + algorithm, size);
        if (time_of(options, trial, STOCK_NCCL, size) <= time)
            break;
        bool is_fastest = true;
        for (int later = FORCED + algorithm + 1; later < CONTENDERS; later++)
            is_fastest &= time <= time_of(options, trial, later, size);
        limit = is_fastest ? options->sizes.items[size] : limit;
    }
    return limit;
}

struct lamprey_limits tuning_choose(const struct options *options, const struct trial *trial) {
    struct lamprey_limits limits;
    /* Integers fall through to the barriers, so these start again from the smallest size. */
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        limits.bytes[algorithm] = choose_limit(
            options, trial, algorithm,
            lamprey_algorithms[algorithm].is_two_shot ? limits.bytes[algorithm - 1] : 0);
    return limits;
}

static void write_section(FILE *file, const struct options *options, const struct trial *trial) {
    const struct lamprey_limits limits = tuning_choose(options, trial);
    struct lamprey_plan plan;
    lamprey_plan_make(trial->ranks, 0, &limits, &plan);
    fprintf(file, "\n# Against NCCL %s. These limits take about %zu MiB on each GPU.\n",
            label_nccl(trial->nccl).text, lamprey_divide_up(plan.scratch_bytes, 1 << 20));
    fprintf(file, "ranks = %d\nlink = %s\n", trial->ranks, lamprey_link_names[trial->link]);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        fprintf(file, "%s = %s\n", lamprey_algorithms[algorithm].name,
                label_size(limits.bytes[algorithm]).text);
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
