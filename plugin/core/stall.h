/* What becomes of a long wait, on the GPU or on the host: a line, and perhaps the team's failure.
 */
#ifndef LAMPREY_CORE_STALL_H
#define LAMPREY_CORE_STALL_H

#include "plugin/core/team.h"

struct lamprey_stall {
    int rank;      /* the one that waits */
    char call[96]; /* as in "waits in ..." */
    int64_t since_ms;
    bool was_logged;
};

/*
 * For each look at a wait that goes on. `missing` has a bit for each rank that has not arrived, and
 * `lost` for those of which one is gone. True when LAMPREY_TIMEOUT has run out.
 */
bool lamprey_stall_judge(const struct lamprey_team *team, struct lamprey_stall *stall,
                         unsigned missing, unsigned lost);

#endif
