/* How one GPU reaches another. GPUs go by UUID, since ordinals differ between processes. */
#ifndef LAMPREY_CORE_LINKS_H
#define LAMPREY_CORE_LINKS_H

#include "plugin/core/driver.h"

/* Best first, so a team's link is the greatest of its pairs'. */
enum lamprey_link {
    LAMPREY_LINK_SAME_GPU,
    LAMPREY_LINK_NVLINK,
    LAMPREY_LINK_PCIE,
    LAMPREY_LINK_NONE,
};

/* As in tuning files. */
extern const char *const lamprey_link_names[LAMPREY_LINK_NONE + 1];

/* The worst link from `device`, whose UUID is `own`, to any of `gpus`. */
enum lamprey_link lamprey_links_worst(CUdevice device, const CUuuid *own, const CUuuid *gpus,
                                      int count);

#endif
