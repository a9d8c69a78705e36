/* The text of LAMPREY_STATS_FILE, whose fields docs/statistics.md gives. */
#ifndef LAMPREY_NCCL_STATS_JSON_H
#define LAMPREY_NCCL_STATS_JSON_H

#include <stdio.h>

#include "plugin/nccl/summary.h"

struct lamprey_stats_entry {
    struct lamprey_stats_entry *next;
    struct lamprey_comm *comm; /* NULL once it has ended */
    struct lamprey_summary summary;
};

struct lamprey_process_stats {
    char host[HOST_NAME_MAX + 1];
    struct lamprey_stats_entry *entries; /* oldest first */
    size_t left_out;                     /* communicators that are no longer among them */
    struct lamprey_counts of_left_out;
};

void lamprey_stats_json(FILE *file, const struct lamprey_process_stats *stats);

#endif
