/*
 * Hides the launch of a small captured kernel behind its predecessor: it starts as soon as that has
 * begun, and waits for its end before touching memory. Otherwise nothing starts early beside a
 * kernel that may still be waiting, since it could keep out one that a peer is waiting for.
 */
#ifndef LAMPREY_CORE_HANDOVER_H
#define LAMPREY_CORE_HANDOVER_H

#include "plugin/core/team.h"

/* As lamprey_team_launch, within the team's open batch in a capture. */
CUresult lamprey_handover_launch(struct lamprey_team *team, struct lamprey_launch launch,
                                 const struct lamprey_call *call);

#endif
