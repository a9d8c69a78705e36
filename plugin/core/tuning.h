/* Reads a tuning file, whose format docs/tuning.md gives. */
#ifndef LAMPREY_CORE_TUNING_H
#define LAMPREY_CORE_TUNING_H

#include "plugin/core/limits.h"

enum { LAMPREY_TUNING_FORMAT = 1, LAMPREY_GPU_NAME_BYTES = 256 };

struct lamprey_tuning {
    char gpu[LAMPREY_GPU_NAME_BYTES];
    struct lamprey_tuned {
        bool is_present;
        enum lamprey_link link;
        struct lamprey_limits limits;
    } by_ranks[LAMPREY_MAX_RANKS + 1];
};

/* The text need not end with a null byte. A reason names the line and what was expected. */
bool lamprey_tuning_parse(const char *text, size_t bytes, struct lamprey_tuning *tuning,
                          struct lamprey_reason *why);
bool lamprey_tuning_load(const char *path, struct lamprey_tuning *tuning,
                         struct lamprey_reason *why);

/* Sets *limits if the file is for this hardware. */
bool lamprey_tuning_find(const struct lamprey_tuning *tuning, const char *gpu, int ranks,
                         enum lamprey_link link, struct lamprey_limits *limits,
                         struct lamprey_reason *why);

#endif
