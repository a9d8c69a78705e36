/* What a test can ask and tell the stand-in driver. Look these up with dlsym in libcuda.so.1. */
#ifndef LAMPREY_STANDIN_INSPECT_H
#define LAMPREY_STANDIN_INSPECT_H

/* How often this process did what real GPUs would punish. Each is described on stderr. */
int standin_violations(void);

/* Allocations, mappings, address ranges, streams and events that are still alive. */
int standin_live_objects(void);

/* How many launches were of a kernel whose name contains `part`. */
int standin_launches(const char *part);

/* How many captured kernels start as soon as their predecessor has begun. */
int standin_handovers(void);

/* Replaces STANDIN_FAULT. Call it while nothing runs. */
void standin_set_fault(const char *fault);

#endif
