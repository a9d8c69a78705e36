#include "tools/measure/labels.h"
#include "tools/measure/output.h"

static void print_heading(const struct options *options, const struct trial *trial) {
    printf("\n%d ranks on %s, NCCL %s, link: %s\n", trial->ranks, trial->gpu,
           label_nccl(trial->nccl).text, lamprey_link_names[trial->link]);
    if (trial->gpus < trial->ranks)
        printf("The ranks share %d GPU%s, so these are not multi-GPU figures.\n", trial->gpus,
               trial->gpus == 1 ? "" : "s");
    printf(
        "Microseconds per sum on the slowest rank: median (p99) over runs of %d calls, checked.\n",
        (int)options->calls);
}

static void print_figure(const struct figure *figure) {
    char text[48] = "-";
    if (figure->median > 0)
        snprintf(text, sizeof text, "%.2f (%.2f)", figure->median, figure->p99);
    printf(" %17s", text);
}

static void print_speed_up(const struct figure *other, const struct figure *ours) {
    if (other->median > 0 && ours->median > 0)
        printf(" %7.2fx", other->median / ours->median);
    else
        printf(" %8s", "-");
}

static void print_sizes(const struct options *options, const struct trial *trial,
                        enum lamprey_type type, enum mode mode) {
    const struct figure *empty = &trial->empty_kernel[mode];
    printf("\n%s, %s. An empty kernel: %.2f (%.2f)", type_name(type), label_mode(mode),
           empty->median, empty->p99);
    if (mode == MODE_EAGER)
        printf(", host %.2f", empty->host);
    printf("\n%6s", "bytes");
    for (int contender = 0; contender < FORCED; contender++)
        printf(" %17s", label_contender(contender));
    printf(" %8s %8s%s  algorithm\n", "vs stock", "vs best", mode == MODE_EAGER ? "   host" : "");

    for (int size = 0; size < options->sizes.count; size++) {
        const uint64_t bytes = options->sizes.items[size];
        const struct figure *ours = &trial->series[LAMPREY].calls[type][mode][size];
        printf("%6s", lamprey_text_of_size(bytes).text);
        for (int contender = 0; contender < FORCED; contender++)
            print_figure(&trial->series[contender].calls[type][mode][size]);
        for (int contender = 0; contender < LAMPREY; contender++)
            print_speed_up(&trial->series[contender].calls[type][mode][size], ours);
        if (mode == MODE_EAGER)
            printf(" %6.2f", ours->host);
        printf("  %s\n", label_route(trial, type, bytes));
    }
}

static void print_api(const struct options *options, const struct trial *trial,
                      enum lamprey_type type, enum mode mode) {
    printf("%6s %17s %17s %9s %9s\n", "C API", label_contender(DIRECT_CALL),
           label_contender(ZERO_COPY), "vs plugin", "vs staged");
    for (int size = 0; size < options->sizes.count; size++) {
        const struct figure *direct = &trial->series[DIRECT_CALL].calls[type][mode][size];
        const struct figure *zero_copy = &trial->series[ZERO_COPY].calls[type][mode][size];
        if (direct->median == 0)
            continue;
        printf("%6s", lamprey_text_of_size(options->sizes.items[size]).text);
        print_figure(direct);
        print_figure(zero_copy);
        putchar(' ');
        print_speed_up(&trial->series[LAMPREY].calls[type][mode][size], direct);
        putchar(' ');
        print_speed_up(direct, zero_copy);
        putchar('\n');
    }
}

void table_print_bench(const struct options *options, const struct trial *trial) {
    print_heading(options, trial);
    for (int i = 0; i < options->modes.count; i++) {
        const enum mode mode = options->modes.items[i];
        if (mode == MODE_SETUP)
            printf("\nSet-up: %+.0f ms and %+.1f MiB of GPU memory for each rank of a later "
                   "communicator.\n",
                   trial->setup_ms, trial->setup_mib);
        for (int type = 0; mode != MODE_SETUP && type < options->types.count; type++) {
            print_sizes(options, trial, options->types.items[type], mode);
            print_api(options, trial, options->types.items[type], mode);
        }
    }
}

void table_print_tune(const struct options *options, const struct trial *trial) {
    const enum lamprey_type type = options->types.items[0];
    const enum mode mode = options->modes.items[0];
    const struct lamprey_limits limits = tuning_choose(options, trial);
    print_heading(options, trial);
    printf("\n%s, %s\n%6s %17s", type_name(type), label_mode(mode), "bytes",
           label_contender(STOCK_NCCL));
    for (int contender = FORCED; contender < DIRECT_CALL; contender++)
        printf(" %17s", label_contender(contender));
    printf("  chosen\n");
    for (int size = 0; size < options->sizes.count; size++) {
        const uint64_t bytes = options->sizes.items[size];
        printf("%6s", lamprey_text_of_size(bytes).text);
        print_figure(&trial->series[STOCK_NCCL].calls[type][mode][size]);
        for (int contender = FORCED; contender < DIRECT_CALL; contender++)
            print_figure(&trial->series[contender].calls[type][mode][size]);
        printf("  %s\n", label_algorithm(lamprey_limits_route(&limits, type, bytes)));
    }
}
