/* A checked run of the real kernels, since drivers report peer access that does not work. */
#ifndef LAMPREY_CORE_PROBE_H
#define LAMPREY_CORE_PROBE_H

#include "plugin/core/team.h"

/* All ranks call it together, with the team's context current. No kernel outlives it. */
bool lamprey_probe(struct lamprey_team *team, int64_t timeout_ms, struct lamprey_reason *why);

#endif
