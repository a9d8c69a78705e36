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

/* Keeps the first reason that turns up after set-up, and tells the user. It must be static. */
void lamprey_message_off_late(struct lamprey_comm *comm, const char *reason);

/* As a warning in NCCL's log, which also makes it the text of ncclGetLastError. */
void lamprey_message_last_error(nccl_abi_logger logger, const char *text);

/* There and on stderr: why a call is refused under LAMPREY_REQUIRE. Returns the call's error. */
ncclResult_t lamprey_message_required(nccl_abi_logger logger, const char *reason);

/* There and on stderr: a call is refused since an earlier one was cut short. */
void lamprey_message_given_up(const struct lamprey_comm *comm);

/* On stderr, once: calls reach us for a communicator that tuner init never saw. */
void lamprey_message_not_the_tuner(void);

#endif
