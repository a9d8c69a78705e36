/* The lines that tell a user what became of a communicator. */
#ifndef LAMPREY_NCCL_MESSAGES_H
#define LAMPREY_NCCL_MESSAGES_H

#include "plugin/nccl/comm.h"

/* In NCCL's log. */
void lamprey_message_accelerated(const struct lamprey_comm *comm);
void lamprey_message_chained(nccl_abi_logger logger, const char *tuner, int version);

/* In NCCL's log; and on stderr, once per reason, unless the user would expect it. */
void lamprey_message_off(nccl_abi_logger logger, uint64_t id, size_t ranks, const char *reason,
                         bool expected);

/* Keeps the first reason that turns up after set-up, and tells the user. Takes comm->lock. */
void lamprey_message_off_late(struct lamprey_comm *comm, const char *reason);

/* On stderr, once: calls reach us for a communicator that tuner init never saw. */
void lamprey_message_not_the_tuner(void);

/* On stderr, under LAMPREY_STATS. */
void lamprey_message_stats(struct lamprey_comm *comm);

#endif
