#include "tools/command/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "plugin/core/text.h"
#include "tools/command/complain.h"
#include "tools/command/usage.h"
#include "tools/support/numbers.h"

const char *const mode_names[MODES] = {"graph", "mixed", "eager", "setup"};

const ncclDataType_t nccl_types[LAMPREY_TYPES] = {
    [LAMPREY_I8] = ncclInt8,         [LAMPREY_U8] = ncclUint8,        [LAMPREY_I32] = ncclInt32,
    [LAMPREY_U32] = ncclUint32,      [LAMPREY_I64] = ncclInt64,       [LAMPREY_U64] = ncclUint64,
    [LAMPREY_E4M3] = ncclFloat8e4m3, [LAMPREY_E5M2] = ncclFloat8e5m2, [LAMPREY_F16] = ncclFloat16,
    [LAMPREY_BF16] = ncclBfloat16,   [LAMPREY_F32] = ncclFloat32,     [LAMPREY_F64] = ncclFloat64};

#define BENCH_SIZES "8,512,8K,32K,128K,256K,512K,1M,2M,4M"
#define TUNE_SIZES "4K,16K,32K,64K,128K,256K,384K,512K,1M,2M,4M,8M"
#define RANKS_HELP "  --ranks LIST    2 to 8 (one for each GPU; 2,4,8 on a single GPU; mpirun's)\n"
#define CALLS_HELP "  --calls N       in each run (200)\n"

static const char bench_help[] =
    "usage: [mpirun -np RANKS] lamprey bench [OPTION...]\n"
    "\n"
    "Times sums on stock NCCL, on NCCL at its best, through the plugin and through\n"
    "the C API, and checks them.\n"
    "\n" RANKS_HELP "  --sizes LIST    in bytes (" BENCH_SIZES ")\n"
    "  --types LIST    fp16, bf16, fp32, fp64, e4m3, e5m2, [u]int8, [u]int32, [u]int64\n"
    "                  (fp32,bf16,int32)\n"
    "  --modes LIST    graph: back to back; mixed: in a graph, with a kernel between\n"
    "                  calls; eager; setup: the cost of a communicator (all four)\n"
    "  --runs N        for each figure (100 up to 32K, and 10 above)\n" CALLS_HELP
    "  --json FILE     for all figures (lamprey-bench.json)\n"
    "  --svg FILE      for a plot of the first type and mode (lamprey-bench.svg)\n";

static const char tune_help[] =
    "usage: [mpirun -np RANKS] lamprey tune [OPTION...]\n"
    "\n"
    "Times each algorithm against NCCL, and writes a file for LAMPREY_TUNING.\n"
    "\n" RANKS_HELP "  --sizes LIST    in bytes (" TUNE_SIZES ")\n"
    "  --runs N        for each figure (7)\n" CALLS_HELP "  --output FILE   (lamprey-tuning.txt)\n"
    "  --force         replace that file if it exists\n";

/* clang-format off */
#define COMMON_FLAGS                                                                               \
    {"ranks", required_argument, NULL, 'r'}, {"sizes", required_argument, NULL, 's'},              \
    {"runs", required_argument, NULL, 'n'}, {"calls", required_argument, NULL, 'c'},               \
    {"help", no_argument, NULL, 'h'}, {NULL, 0, NULL, 0}

static const struct option bench_flags[] = {
    {"types", required_argument, NULL, 't'}, {"modes", required_argument, NULL, 'm'},
    {"json", required_argument, NULL, 'j'}, {"svg", required_argument, NULL, 'g'}, COMMON_FLAGS};
static const struct option tune_flags[] = {
    {"output", required_argument, NULL, 'o'}, {"force", no_argument, NULL, 'f'}, COMMON_FLAGS};
/* clang-format on */

const char *type_name(enum lamprey_type type) {
    return number_name(nccl_types[type]);
}

bool list_has(const struct list *list, uint64_t item) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

bool options_time_calls(const struct options *options) {
    return options->modes.count > 1 || options->modes.items[0] != MODE_SETUP;
}

static bool parse_ranks(const char *text, uint64_t *ranks) {
    return lamprey_text_number(text, 2, LAMPREY_MAX_RANKS, ranks);
}

static bool parse_size(const char *text, uint64_t *bytes) {
    return lamprey_text_size(text, bytes) && *bytes > 0;
}

static bool parse_type(const char *text, uint64_t *type) {
    for (*type = 0; *type < LAMPREY_TYPES; ++*type)
        if (strcasecmp(text, type_name(*type)) == 0)
            return true;
    return false;
}

static bool parse_mode(const char *text, uint64_t *mode) {
    for (*mode = 0; *mode < MODES; ++*mode)
        if (strcasecmp(text, mode_names[*mode]) == 0)
            return true;
    return false;
}

static struct list parse_list(const char *text, bool (*parse)(const char *, uint64_t *),
                              const char *flag, const char *expected) {
    static const char separators[] = ", ";
    struct list list = {0};
    text += strspn(text, separators);
    do {
        char word[32];
        uint64_t item;
        const int length = (int)strcspn(text, separators);
        if (snprintf(word, sizeof word, "%.*s", length, text) >= (int)sizeof word ||
            !parse(word, &item))
            complain(EXIT_USAGE, "%s takes %s, not \"%.*s\"", flag, expected, length, text);
        if (list.count == MOST_LISTED)
            complain(EXIT_USAGE, "%s takes at most %d values", flag, MOST_LISTED);
        if (!list_has(&list, item))
            list.items[list.count++] = item;
        text += length + strspn(text + length, separators);
    } while (*text != '\0');
    return list;
}

static uint64_t parse_count(const char *text, const char *flag) {
    uint64_t count;
    if (!lamprey_text_number(text, 1, MOST_RUNS, &count))
        complain(EXIT_USAGE, "%s takes a number from 1 to %d, not \"%s\"", flag, MOST_RUNS, text);
    return count;
}

static int compare_items(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static void take(struct options *options, int flag, const char *value) {
    switch (flag) {
    case 'r':
        options->ranks = parse_list(value, parse_ranks, "--ranks", "counts from 2 to 8");
        break;
    case 's':
        options->sizes = parse_list(value, parse_size, "--sizes", "sizes from 1 to 64M");
        qsort(options->sizes.items, (size_t)options->sizes.count, sizeof(uint64_t), compare_items);
        break;
    case 't':
        options->types = parse_list(value, parse_type, "--types", "types such as bf16 or int32");
        break;
    case 'm':
        options->modes = parse_list(value, parse_mode, "--modes", "graph, mixed, eager or setup");
        break;
    case 'n':
        options->runs = parse_count(value, "--runs");
        break;
    case 'c':
        options->calls = parse_count(value, "--calls");
        break;
    case 'j':
        options->json = value;
        break;
    case 'g':
        options->svg = value;
        break;
    case 'o':
        options->output = value;
        break;
    default:
        options->force = true;
    }
}

static const struct preset {
    const char *name;
    const char *sizes;
    const char *types;
    const char *modes;
    uint64_t runs;
    uint64_t calls;
} presets[COMMANDS] = {
    [COMMAND_BENCH] = {"bench", BENCH_SIZES, "fp32,bf16,int32", "graph,mixed,eager,setup", 0, 200},
    [COMMAND_TUNE] = {"tune", TUNE_SIZES, "bf16", "mixed", 7, 200},
    /* These reach every algorithm under the built-in limits. */
    [COMMAND_DOCTOR] = {"doctor", "8,64K,512K,1M,2M", "bf16,int32", "graph,eager", 1, 1},
};

static struct options defaults_for(const char *name) {
    enum command command = 0;
    while (command < COMMANDS && strcmp(name, presets[command].name) != 0)
        command++;
    if (command == COMMANDS)
        complain(EXIT_USAGE, "there is no command \"%s\"; try lamprey --help", name);
    const struct preset *preset = &presets[command];
    struct options options = {.command = command,
                              .runs = preset->runs,
                              .calls = preset->calls,
                              .json = "lamprey-bench.json",
                              .svg = "lamprey-bench.svg",
                              .output = "lamprey-tuning.txt"};
    take(&options, 's', preset->sizes);
    take(&options, 't', preset->types);
    take(&options, 'm', preset->modes);
    return options;
}

static void require_whole_elements(const struct options *options) {
    for (int type = 0; type < options->types.count; type++)
        for (int size = 0; size < options->sizes.count; size++)
            if (options->sizes.items[size] % lamprey_types[options->types.items[type]].bytes != 0)
                complain(EXIT_USAGE, "%zu bytes are not a whole number of %s elements",
                         (size_t)options->sizes.items[size], type_name(options->types.items[type]));
}

struct options options_parse(int argc, char **argv) {
    struct options options = defaults_for(argc > 1 ? argv[1] : "");
    const bool tunes = options.command == COMMAND_TUNE;
    for (int flag; (flag = usage_next_flag(argc, argv, tunes ? tune_flags : bench_flags,
                                           tunes ? tune_help : bench_help)) != -1;)
        take(&options, flag, optarg);
    usage_require_end(argc, argv);
    require_whole_elements(&options);
    return options;
}
