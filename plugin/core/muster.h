/* The wait of a first call for the other ranks' first calls. This rank has arrived on the board. */
#ifndef LAMPREY_CORE_MUSTER_H
#define LAMPREY_CORE_MUSTER_H

#include "plugin/core/team.h"

/* Both end early if the team is stopped or interrupted. */

/* Long enough for the usual skew. */
void lamprey_muster_briefly(const struct lamprey_team *team);

/* Until all have arrived, which it returns, or the team has failed. */
bool lamprey_muster_fully(const struct lamprey_team *team, int rank);

#endif
