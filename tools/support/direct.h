/* Samples and worlds through the C API. */
#ifndef LAMPREY_TOOLS_DIRECT_H
#define LAMPREY_TOOLS_DIRECT_H

#include "include/lamprey.h"
#include "tools/support/require.h"
#include "tools/support/sample.h"

/* For its calls, which must succeed. */
#define DIRECT(call) REQUIRE((call) == LAMPREY_SUCCESS, "%s: %s", #call, lamprey_last_message())

int direct_all_gather(void *unused, const void *own, void *all, size_t bytes);

/* A team of all ranks, with the flags that this NCCL allows. */
lamprey_team_t direct_new_team(size_t max_bytes, size_t buffer_bytes);

lamprey_info_t direct_info(lamprey_team_t team);
char *direct_buffer(lamprey_team_t team);

lamprey_status_t direct_all_reduce(const struct sample *sample, lamprey_team_t team,
                                   CUstream stream);

/* Of the sample's input, which lies at `offset` of the team's buffer, or was copied there. */
lamprey_status_t direct_zero_copy(const struct sample *sample, lamprey_team_t team, size_t offset,
                                  CUstream stream);

#endif
