/* Loading and launching the embedded kernels. The team's context must be current. */
#ifndef LAMPREY_CORE_KERNELS_H
#define LAMPREY_CORE_KERNELS_H

#include "kernels/args.h"
#include "plugin/core/plan.h"

/* A call's kernel and its shape. */
struct lamprey_launch {
    enum lamprey_algorithm algorithm;
    struct lamprey_grid grid;
    CUstream stream;
    bool has_own_edge; /* in a capture, which then needs no launch attribute */
};

struct lamprey_kernels {
    CUfunction general[LAMPREY_ALL_ALGORITHMS][LAMPREY_TYPES];
    CUfunction sums[LAMPREY_ALL_ALGORITHMS]
                   [LAMPREY_TYPES]; /* specialised, or else the general one */
    bool dependent_launch;
};

/* Equal in two libraries only if they have the same version and kernels. */
uint64_t lamprey_kernels_fingerprint(void);

/* Loads all that `plan` can launch, since loading later could wait for a kernel that spins. */
bool lamprey_kernels_load(const struct lamprey_plan *plan, struct lamprey_kernels *kernels,
                          struct lamprey_reason *why);

/* Loads one of the plugin's fatbin by its name. */
CUresult lamprey_kernels_find(const char *name, CUfunction *function);

struct lamprey_launch lamprey_kernels_shape(const struct lamprey_plan *plan,
                                            enum lamprey_algorithm algorithm,
                                            const struct lamprey_call *call, CUstream stream);

CUresult lamprey_kernels_launch(const struct lamprey_kernels *kernels,
                                const struct lamprey_launch *launch, enum lamprey_type type,
                                struct lamprey_kernel_args *args);

#endif
