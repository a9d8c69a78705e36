/*
 * LAMPREY_STATS_FILE. Servers end by being killed, so a thread replaces the file every few seconds
 * while the process has a communicator. It never calls the driver. Safe from any thread.
 */
#ifndef LAMPREY_NCCL_STATS_FILE_H
#define LAMPREY_NCCL_STATS_FILE_H

#include "plugin/nccl/comm.h"

/* The process's first `pattern` names its file. */
void lamprey_stats_file_add(struct lamprey_comm *comm, const char *pattern);

/* Takes the last counts, and lets go of `comm`. It need not have been added. */
void lamprey_stats_file_retire(struct lamprey_comm *comm);

#endif
