/* The plugin's own account of which calls it served. */
#ifndef LAMPREY_TOOLS_STATS_H
#define LAMPREY_TOOLS_STATS_H

#include <nccl.h>

#include "plugin/core/limits.h"

/* A line of LAMPREY_STATS=1. */
struct stats {
    int rank;
    int ranks;
    size_t fast;
    size_t delegated;
    size_t max_bytes;
    struct lamprey_limits limits;
    char line[512];
};

/* Parses the first such line in `text`, and returns what follows it; or NULL if there is none. */
const char *stats_parse(const char *text, struct stats *stats);

/* Destroys a communicator that was made under LAMPREY_STATS=1. */
struct stats stats_from_destroying(ncclComm_t comm);

#endif
