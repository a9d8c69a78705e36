/* What NCCL's own variables ask of us. */
#ifndef LAMPREY_NCCL_ENVIRONMENT_H
#define LAMPREY_NCCL_ENVIRONMENT_H

#include "plugin/core/settings.h"

/* Why these variables rule out our kernels, or NULL. */
const char *lamprey_environment_objection(const struct lamprey_settings *settings);

/* False when another job on this host could have the same communicator ids. */
bool lamprey_environment_has_unique_ids(const struct lamprey_settings *settings);

/* Whether graphs may hold event nodes. */
bool lamprey_environment_allows_graph_events(void);

#endif
