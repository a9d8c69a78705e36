#ifndef LAMPREY_TOOLS_NCCL_VERSION_H
#define LAMPREY_TOOLS_NCCL_VERSION_H

#include <stdio.h>

#include "plugin/core/text.h"
#include "plugin/nccl/intercept.h"

/* The first that the plugin accelerates, and the first that lets ranks share a GPU. */
enum { NCCL_FOR_PLUGIN = LAMPREY_FIRST_NCCL_SERVED, NCCL_FOR_SHARING = 23000 };

static inline struct lamprey_label label_nccl(int version) {
    struct lamprey_label label;
    snprintf(label.text, sizeof label.text, "%d.%d.%d", version / 10000, version / 100 % 100,
             version % 100);
    return label;
}

#endif
