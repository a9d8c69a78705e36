/* Decides, with the other ranks, whether a new communicator is accelerated, and says so. */
#ifndef LAMPREY_NCCL_ADMIT_H
#define LAMPREY_NCCL_ADMIT_H

#include "plugin/core/settings.h"
#include "plugin/nccl/comm.h"

/* Gives `comm` a team or a reason. */
void lamprey_admit(struct lamprey_comm *comm, const struct lamprey_settings *settings,
                   size_t nodes);

/*
 * Releases before 2.28.3 pass no communicator id, so their ranks cannot find each other. Returns
 * that reason if LAMPREY_REQUIRE applies, or NULL.
 */
const char *lamprey_admit_none(const struct lamprey_settings *settings,
                               const struct lamprey_tuner_init *init);

#endif
