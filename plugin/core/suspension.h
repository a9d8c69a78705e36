/*
 * Gives a team's scratch back to the GPU, and later restores it at the same addresses. No step
 * waits for a peer, so one thread can drive several ranks. Instead, the caller puts a barrier of
 * all ranks between prepare and release, and another between offer and restore. Any context may be
 * current.
 */
#ifndef LAMPREY_CORE_SUSPENSION_H
#define LAMPREY_CORE_SUSPENSION_H

#include "plugin/core/report.h"

struct lamprey_team;

struct lamprey_suspension {
    enum { LAMPREY_IN_USE, LAMPREY_PREPARED, LAMPREY_RELEASED, LAMPREY_OFFERED } step;
    int mailbox; /* where the peers leave their new scratch; open unless in use */
    struct lamprey_reason failure;
};

void lamprey_suspension_prepare(struct lamprey_team *team);

/* Takes back a preparation that has not been followed by a release. */
void lamprey_suspension_cancel(struct lamprey_team *team);

/* Unless every rank has prepared, all keep their scratch, and the later steps do nothing. */
void lamprey_suspension_release(struct lamprey_team *team);

/*
 * Allocates this rank's scratch and sends it to the peers. If there is no memory, it can be tried
 * again before the barrier; otherwise a failure shows in every restore.
 */
void lamprey_suspension_offer(struct lamprey_team *team);

/* After a failure the team must launch nothing. */
bool lamprey_suspension_restore(struct lamprey_team *team, struct lamprey_reason *why);

/* For a team that is being destroyed, at any step. */
void lamprey_suspension_end(struct lamprey_team *team);

#endif
