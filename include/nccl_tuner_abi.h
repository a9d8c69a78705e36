/* The layouts through which NCCL calls a tuner. NCCL installs no header for them. */
#ifndef LAMPREY_NCCL_TUNER_ABI_H
#define LAMPREY_NCCL_TUNER_ABI_H

#include <nccl.h>
#include <stddef.h>
#include <stdint.h>

#define NCCL_ABI_SUBSYSTEM_ALL (~0UL)
enum {
    NCCL_ABI_LOG_WARN = 2,
    NCCL_ABI_LOG_INFO = 3,
    NCCL_ABI_SUBSYSTEM_INIT = 0x1,
    NCCL_ABI_ALL_REDUCE = 4
};

/* Rows and a column of the cost table, which is one array of floats in spite of its type. */
enum { NCCL_ABI_COLLNET_CHAIN = 3, NCCL_ABI_NVLS = 4, NCCL_ABI_NVLS_TREE = 5, NCCL_ABI_SIMPLE = 2 };
#define NCCL_ABI_UNAVAILABLE (-1.0F)

typedef void (*nccl_abi_logger)(int level, unsigned long subsystems, const char *file, int line,
                                const char *format, ...);

typedef ncclResult_t nccl_abi_old_init(size_t ranks, size_t nodes, nccl_abi_logger logger,
                                       void **context);
typedef ncclResult_t nccl_abi_advise(void *context, int collective, size_t bytes, int pipelined,
                                     float **costs, int algorithms, int protocols, int registered,
                                     int *channels);

/* Each NCCL takes the newest of these that it knows. This one is from 2.21. */
struct nccl_abi_tuner_v2 {
    const char *name;
    nccl_abi_old_init *init;
    ncclResult_t (*get_coll_info)(void *context, int collective, size_t bytes, int has_collnet,
                                  int has_nvls, int pipelined, int *algorithm, int *protocol,
                                  int *channels);
    ncclResult_t (*finalize)(void *context);
};

/* From 2.22. */
struct nccl_abi_tuner_v3 {
    const char *name;
    nccl_abi_old_init *init;
    ncclResult_t (*get_coll_info)(void *context, int collective, size_t bytes, int pipelined,
                                  float **costs, int algorithms, int protocols, int *channels);
    ncclResult_t (*finalize)(void *context);
};

/* From 2.24. */
struct nccl_abi_tuner_v4 {
    const char *name;
    nccl_abi_old_init *init;
    nccl_abi_advise *get_coll_info;
    ncclResult_t (*finalize)(void *context);
};

/* From 2.28.3. */
struct nccl_abi_tuner_v5 {
    const char *name;
    ncclResult_t (*init)(void **context, uint64_t comm_id, size_t ranks, size_t nodes,
                         nccl_abi_logger logger, void *nvlink_domains, void *constants);
    nccl_abi_advise *get_coll_info;
    ncclResult_t (*finalize)(void *context);
};

/* From 2.30. */
struct nccl_abi_tuner_v6 {
    struct nccl_abi_tuner_v5 v5;
    /* May be NULL. */
    ncclResult_t (*get_chunk_size)(void *context, int collective, size_t bytes, int algorithm,
                                   int protocol, int channels, size_t *chunk_bytes);
};

#endif
