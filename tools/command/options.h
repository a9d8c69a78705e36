/* The command line of lamprey/measure, which is also that of `lamprey bench` and `tune`. */
#ifndef LAMPREY_TOOLS_OPTIONS_H
#define LAMPREY_TOOLS_OPTIONS_H

#include <nccl.h>
#include <stdint.h>

#include "plugin/core/call.h"

enum { MOST_LISTED = 32, MOST_RUNS = 1000 };

enum command { COMMAND_BENCH, COMMAND_TUNE, COMMAND_DOCTOR, COMMANDS };

/* What lamprey/measure tells the doctor, followed by a number. */
#define DOCTOR_VERDICT "right, and served on each rank: "

/* The first three are timed for each size. */
enum mode { MODE_GRAPH, MODE_MIXED, MODE_EAGER, MODE_SETUP, MODES };
enum { TIMED_MODES = MODE_SETUP };

extern const char *const mode_names[MODES];

extern const ncclDataType_t nccl_types[LAMPREY_TYPES];
const char *type_name(enum lamprey_type type);

/* Without repeats. */
struct list {
    int count;
    uint64_t items[MOST_LISTED];
};

struct options {
    enum command command;
    struct list ranks; /* empty to suit the machine */
    struct list sizes; /* rising */
    struct list types; /* of enum lamprey_type */
    struct list modes;
    uint64_t runs; /* 0 to suit each size */
    uint64_t calls;
    const char *json;
    const char *svg;
    const char *output;
    bool force;
};

/* Exits after --help or a mistake. */
struct options options_parse(int argc, char **argv);

/* False if only set-up is measured. */
bool options_time_calls(const struct options *options);

bool list_has(const struct list *list, uint64_t item);

#endif
