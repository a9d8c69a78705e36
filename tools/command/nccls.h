/* The copies of NCCL on this machine, and the one that lamprey/measure runs on. */
#ifndef LAMPREY_TOOLS_NCCLS_H
#define LAMPREY_TOOLS_NCCLS_H

#include <limits.h>

#include "plugin/core/report.h"
#include "tools/command/nccl_version.h"

#define NCCLS_ADVICE                                                                               \
    "pip install nvidia-nccl-cu13 (or -cu12), or name a libnccl.so.2 in LAMPREY_NCCL"

enum nccl_origin {
    NCCL_NAMED,
    NCCL_ON_LIBRARY_PATH,
    NCCL_OF_PYTHON,
    NCCL_INSTALLED_WITH_US,
    NCCL_BUILT_WITH,
    NCCL_ORIGINS
};

extern const char *const nccl_origin_names[NCCL_ORIGINS];

struct nccl {
    enum nccl_origin origin;
    char path[PATH_MAX];
    int version; /* 0 if it does not load */
    struct lamprey_reason why_not;
};

struct nccls {
    int count;
    struct nccl items[NCCL_ORIGINS];
    /* The one that a variable of the user's leads to, or else the newest. NULL without any. */
    const struct nccl *chosen;
};

/* Without `all`, it stops once the choice is made. `nccls` starts zeroed. */
void nccls_search(struct nccls *nccls, bool all);

_Noreturn void nccls_become_measure(const struct nccl *nccl, char **argv);

#endif
