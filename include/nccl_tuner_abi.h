/* The layouts through which NCCL calls a tuner. NCCL installs no header for them. */
#ifndef LAMPREY_NCCL_TUNER_ABI_H
#define LAMPREY_NCCL_TUNER_ABI_H

#include <nccl.h>
#include <stddef.h>
#include <stdint.h>

enum { NCCL_ABI_LOG_INFO = 3, NCCL_ABI_SUBSYSTEM_INIT = 0x1, NCCL_ABI_ALL_REDUCE = 4 };

typedef void (*nccl_abi_logger)(int level, unsigned long subsystems, const char *file, int line,
                                const char *format, ...);

/* Since 2.28.3. Later releases accept it too. */
struct nccl_abi_tuner_v5 {
    const char *name;
    ncclResult_t (*init)(void **context, uint64_t comm_id, size_t ranks, size_t nodes,
                         nccl_abi_logger logger, void *nvlink_domains, void *constants);
    ncclResult_t (*get_coll_info)(void *context, int collective, size_t bytes, int pipelined,
                                  float **costs, int algorithms, int protocols, int registered,
                                  int *channels);
    ncclResult_t (*finalize)(void *context);
};

/*
 * Versions 2 to 4, from 2.21 on. They differ only in the later arguments of get_coll_info, which a
 * tuner that gives no advice does not read.
 */
struct nccl_abi_tuner_v2 {
    const char *name;
    ncclResult_t (*init)(size_t ranks, size_t nodes, nccl_abi_logger logger, void **context);
    ncclResult_t (*get_coll_info)(void *context);
    ncclResult_t (*destroy)(void *context);
};

#endif
