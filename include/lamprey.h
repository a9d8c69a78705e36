/*
 * Lamprey's all-reduce kernels, for engines that call them directly. docs/api.md is the guide.
 *
 * A team is 2 to 8 ranks on one node; each rank has its own lamprey_team_t. All ranks make the same
 * all-reduces in the same order. A function that fails leaves its outputs untouched.
 */
#ifndef LAMPREY_H
#define LAMPREY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct lamprey_member *lamprey_team_t;

/* A cudaStream_t or a CUstream. NULL is the legacy default stream. */
typedef struct CUstream_st *lamprey_stream_t;

typedef enum {
    LAMPREY_SUCCESS = 0,
    /* On every rank alike: the team has no fallback for this call, and nothing was enqueued. */
    LAMPREY_NOT_SERVED = 1,
    LAMPREY_ERROR_ARGUMENT = 2,
    LAMPREY_ERROR_CUDA = 3,
    LAMPREY_ERROR_SYSTEM = 4,
    LAMPREY_ERROR_CALLBACK = 5, /* the caller's all-gather or fallback failed */
    /* These fail the team on all ranks, for good. */
    LAMPREY_ERROR_ABORTED = 6,
    LAMPREY_ERROR_RANK_LOST = 7,
    LAMPREY_ERROR_TIMEOUT = 8, /* under LAMPREY_TIMEOUT */
    LAMPREY_ERROR_MISMATCH = 9 /* under LAMPREY_CHECK */
} lamprey_status_t;

/* Types and operations have NCCL's numbers. */
typedef enum {
    LAMPREY_INT8 = 0,
    LAMPREY_UINT8 = 1,
    LAMPREY_INT32 = 2,
    LAMPREY_UINT32 = 3,
    LAMPREY_INT64 = 4,
    LAMPREY_UINT64 = 5,
    LAMPREY_FLOAT16 = 6,
    LAMPREY_FLOAT32 = 7,
    LAMPREY_FLOAT64 = 8,
    LAMPREY_BFLOAT16 = 9,
    LAMPREY_FLOAT8_E4M3 = 10,
    LAMPREY_FLOAT8_E5M2 = 11
} lamprey_type_t;

typedef enum {
    LAMPREY_OP_SUM = 0,
    LAMPREY_OP_PRODUCT = 1,
    LAMPREY_OP_MAXIMUM = 2,
    LAMPREY_OP_MINIMUM = 3,
    LAMPREY_OP_AVERAGE = 4
} lamprey_op_t;

enum {
    /*
     * Lets a dependent (programmatic) launch start before an all-reduce has ended, which is faster.
     * Every such kernel must then wait for its dependency; see lamprey_nccl_flags.
     */
    LAMPREY_EARLY_LAUNCH = 1,
    /* Adds no event nodes to graphs. The caller then orders replays against other calls. */
    LAMPREY_NO_GRAPH_EVENTS = 2
};

/* Start from LAMPREY_CONFIG_INIT. The two sizes must be equal on all ranks. */
typedef struct {
    size_t size;
    size_t max_bytes;    /* the largest message to serve, cut to 64 MiB; 0 for the plugin's limit */
    size_t buffer_bytes; /* of the zero-copy buffer, at most 1 GiB */
    uint64_t flags;
} lamprey_config_t;

#define LAMPREY_CONFIG_INIT                                                                        \
    { sizeof(lamprey_config_t), 0, 0, 0 }

/* Why this thread's newest call did not succeed. The text lasts until another does not. */
const char *lamprey_last_message(void);

/* Sets that text and returns `status`, for helpers such as lamprey_mpi.h. */
lamprey_status_t lamprey_fail(lamprey_status_t status, const char *message);

/* Sizing. These need no context, and allocate nothing on a GPU. A NULL config is the default. */

/* The most GPU memory that one of `ranks` ranks on devices like this one will take. */
lamprey_status_t lamprey_query_memory(const lamprey_config_t *config, int device, int ranks,
                                      size_t *bytes);

typedef enum {
    LAMPREY_REACH_NONE = 0,
    LAMPREY_REACH_PCIE = 1, /* served only under LAMPREY_PCIE=1 */
    LAMPREY_REACH_NVLINK = 2,
    LAMPREY_REACH_SAME_GPU = 3
} lamprey_reach_t;

/* The worst link between any two of these CUDA devices. */
lamprey_status_t lamprey_query_reach(const int *devices, int count, lamprey_reach_t *reach);

/*
 * Making a team. It succeeds or fails on all ranks alike. Ranks that cannot be accelerated, as
 * without peer access, still get a team, which leaves every call to its fallback.
 */

/* Puts each rank's `bytes` bytes into `all`, in rank order, on every rank. Returns 0 on success. */
typedef int (*lamprey_all_gather_t)(void *context, const void *own, void *all, size_t bytes);

/* All ranks call it together, each with its device current. */
lamprey_status_t lamprey_team_create(const lamprey_config_t *config, int rank, int ranks,
                                     lamprey_all_gather_t all_gather, void *context,
                                     lamprey_team_t *team);

/* A whole team in this process: teams[i] is rank i, in the primary context of devices[i]. */
lamprey_status_t lamprey_team_create_local(const lamprey_config_t *config, const int *devices,
                                           int count, lamprey_team_t *teams);

/* Enqueues an all-reduce on `stream` by other means. Returns 0 on success. */
typedef int (*lamprey_fallback_t)(void *context, const void *input, void *output, size_t count,
                                  lamprey_type_t type, lamprey_op_t op, lamprey_stream_t stream);

/* For calls that the team does not serve. Set one on all ranks, or NULL on all. */
lamprey_status_t lamprey_team_set_fallback(lamprey_team_t team, lamprey_fallback_t fallback,
                                           void *context);

/* A team's calls run in the order in which they are made, on any streams, and can be captured. */

/* `output` is `input`, or does not overlap it. Any device may be current. */
lamprey_status_t lamprey_all_reduce(lamprey_team_t team, const void *input, void *output,
                                    size_t count, lamprey_type_t type, lamprey_op_t op,
                                    lamprey_stream_t stream);

/* This rank's zero-copy buffer: config.buffer_bytes of GPU memory, aligned to 256 bytes. */
lamprey_status_t lamprey_team_buffer(lamprey_team_t team, void **buffer);

/*
 * Reduces what each rank has written at `offset` of its buffer, with no staging copy. The offset is
 * a multiple of 16 and equal on all ranks, and `output` does not overlap that input.
 *
 * Peers can still be reading the input when this call has completed. Write it again only once the
 * team's NEXT all-reduce of one element or more has completed too, in stream order. So alternate
 * between two ranges, also from one graph's end to the next one's start. The input counts as
 * rounded up to 16 bytes.
 */
lamprey_status_t lamprey_all_reduce_zero_copy(lamprey_team_t team, size_t offset, void *output,
                                              size_t count, lamprey_type_t type, lamprey_op_t op,
                                              lamprey_stream_t stream);

/* The next three never wait, and are safe beside any call but a destroy. */

/* LAMPREY_SUCCESS until the team has failed on some rank. Then abort or destroy it. */
lamprey_status_t lamprey_team_error(lamprey_team_t team);

/* Fails the team, and ends this rank's waits on the GPU. It does not reach into a fallback. */
lamprey_status_t lamprey_team_abort(lamprey_team_t team);

/* Set `size` to the structure's first. */
typedef struct {
    size_t size;
    int rank;
    int ranks;
    size_t max_bytes;            /* the largest message that is served */
    const char *not_accelerated; /* why none is, or NULL; it lasts as long as the team */
    /* All-reduces, as they were enqueued or captured. */
    uint64_t fast;
    uint64_t zero_copy;
    uint64_t fallback;
    uint64_t not_served;
} lamprey_info_t;

lamprey_status_t lamprey_team_info(lamprey_team_t team, lamprey_info_t *info);

/* Waits for this rank's calls, or ends them if the team fails, and frees it. Accepts NULL. */
lamprey_status_t lamprey_team_destroy(lamprey_team_t team);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
