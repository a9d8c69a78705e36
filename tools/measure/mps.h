/*
 * Processes that share a GPU take turns on it, milliseconds apart, unless they go through MPS. This
 * daemon is private, and changes no setting of the device.
 */
#ifndef LAMPREY_TOOLS_MPS_H
#define LAMPREY_TOOLS_MPS_H

#include <stdbool.h>

/* For this process's later children. It does nothing if the user has named a daemon. */
void mps_start(void);
void mps_stop(void);

/* Whether the current context works without MPS. False if the driver cannot tell. */
bool mps_is_bypassed(void);

#endif
