/* LAMPREY_CHECK: logs each all-reduce, whoever runs it, and fails the team where ranks differ. */
#ifndef LAMPREY_NCCL_CHECK_H
#define LAMPREY_NCCL_CHECK_H

#include "plugin/nccl/request.h"

/* Before the request goes anywhere. An error means that it must not: it would give a wrong sum. */
ncclResult_t lamprey_check_request(struct lamprey_comm *comm,
                                   const struct lamprey_request *request);

/* The calls of a group count only if it launches. Returns the first refusal among them. */
ncclResult_t lamprey_check_end_group(bool launches);

#endif
