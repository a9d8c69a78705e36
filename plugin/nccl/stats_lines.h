#ifndef LAMPREY_NCCL_STATS_LINES_H
#define LAMPREY_NCCL_STATS_LINES_H

#include "plugin/nccl/comm.h"

/* On stderr, under LAMPREY_STATS: the totals, and then a line for each path that calls took. */
void lamprey_stats_print(struct lamprey_comm *comm);

#endif
