/* The NCCL functions that we take over or call, declared here so that one build serves all. */
#ifndef LAMPREY_NCCL_API_H
#define LAMPREY_NCCL_API_H

#include <nccl.h>

/* clang-format off */

/* Collectives that have a second form, NAMEConfig, with a per-call configuration at the end. */
#define LAMPREY_COLLECTIVE(X, name, parameters, arguments)                                         \
    X(name, (LAMPREY_UNWRAP parameters, ncclComm_t comm, cudaStream_t stream),                     \
      (LAMPREY_UNWRAP arguments, comm, stream))                                                    \
    X(name##Config,                                                                                \
      (LAMPREY_UNWRAP parameters, ncclComm_t comm, cudaStream_t stream, const void *config),       \
      (LAMPREY_UNWRAP arguments, comm, stream, config))
#define LAMPREY_UNWRAP(...) __VA_ARGS__

#define LAMPREY_BUFFERS const void *input, void *output, size_t count, ncclDataType_t type

/* X(name, parameters, arguments) for each call that we only order against our own. */
#define LAMPREY_DELEGATED_CALLS(X)                                                                 \
    LAMPREY_COLLECTIVE(X, AllGather, (LAMPREY_BUFFERS), (input, output, count, type))              \
    LAMPREY_COLLECTIVE(X, AlltoAll, (LAMPREY_BUFFERS), (input, output, count, type))               \
    LAMPREY_COLLECTIVE(X, Broadcast, (LAMPREY_BUFFERS, int root),                                  \
                       (input, output, count, type, root))                                         \
    LAMPREY_COLLECTIVE(X, Gather, (LAMPREY_BUFFERS, int root), (input, output, count, type, root)) \
    LAMPREY_COLLECTIVE(X, Scatter, (LAMPREY_BUFFERS, int root),                                    \
                       (input, output, count, type, root))                                         \
    LAMPREY_COLLECTIVE(X, Reduce, (LAMPREY_BUFFERS, ncclRedOp_t op, int root),                     \
                       (input, output, count, type, op, root))                                     \
    LAMPREY_COLLECTIVE(X, ReduceScatter, (LAMPREY_BUFFERS, ncclRedOp_t op),                        \
                       (input, output, count, type, op))                                           \
    X(Bcast, (void *buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,          \
              cudaStream_t stream), (buffer, count, type, root, comm, stream))                     \
    X(PutSignal, (const void *input, size_t count, ncclDataType_t type, int peer, void *window,    \
                  size_t offset, int signal, int context, unsigned flags, ncclComm_t comm,         \
                  cudaStream_t stream),                                                            \
      (input, count, type, peer, window, offset, signal, context, flags, comm, stream))            \
    X(Signal, (int peer, int signal, int context, unsigned flags, ncclComm_t comm,                 \
               cudaStream_t stream), (peer, signal, context, flags, comm, stream))                 \
    X(WaitSignal, (int count, void *signals, ncclComm_t comm, cudaStream_t stream),                \
      (count, signals, comm, stream))

/* X(name, parameters, -) for each call that has a wrapper of its own. */
#define LAMPREY_HANDLED_CALLS(X)                                                                   \
    X(Send, (const void *input, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,      \
             cudaStream_t stream), -)                                                              \
    X(Recv, (void *output, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,           \
             cudaStream_t stream), -)                                                              \
    X(GroupStart, (void), -)                                                                       \
    X(GroupEnd, (void), -)                                                                         \
    X(GroupSimulateEnd, (void *estimate), -)                                                       \
    X(CommGetAsyncError, (ncclComm_t comm, ncclResult_t *state), -)                                \
    X(CommFinalize, (ncclComm_t comm), -)                                                          \
    X(CommDestroy, (ncclComm_t comm), -)                                                           \
    X(CommAbort, (ncclComm_t comm), -)                                                             \
    X(CommRevoke, (ncclComm_t comm, int flags), -)                                                 \
    X(CommSuspend, (ncclComm_t comm, int flags), -)                                                \
    X(CommResume, (ncclComm_t comm), -)                                                            \
    X(CommShrink, (ncclComm_t comm, int *excluded, int count, ncclComm_t *child, void *config,     \
                   int flags), -)

/* X(name, parameters, -) for the calls that we can serve. Their wrappers are in intercept.c. */
#define LAMPREY_SERVED_CALLS(X)                                                                    \
    LAMPREY_COLLECTIVE(X, AllReduce, (LAMPREY_BUFFERS, ncclRedOp_t op), (-))

/* X(name, parameters, -) for each function that we call but leave alone. */
#define LAMPREY_QUERIES(X)                                                                         \
    X(GetVersion, (int *version), -)                                                               \
    X(CommCount, (ncclComm_t comm, int *ranks), -)                                                 \
    X(CommUserRank, (ncclComm_t comm, int *rank), -)                                               \
    X(CommCuDevice, (ncclComm_t comm, int *device), -)                                             \
    X(CommQueryProperties, (ncclComm_t comm, void *properties), -)

/* clang-format on */

#define LAMPREY_WRAPPED_CALLS(X) LAMPREY_DELEGATED_CALLS(X) LAMPREY_HANDLED_CALLS(X)
#define LAMPREY_FUNCTIONS(X) LAMPREY_SERVED_CALLS(X) LAMPREY_WRAPPED_CALLS(X) LAMPREY_QUERIES(X)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define LAMPREY_API_FIELD(name, parameters, arguments) ncclResult_t(*name) parameters;

/* The program's own NCCL. A function that it lacks is NULL, and is then not wrapped. */
struct lamprey_nccl_api {
    LAMPREY_FUNCTIONS(LAMPREY_API_FIELD)
};

extern struct lamprey_nccl_api lamprey_nccl;

#define LAMPREY_WRAPPER_PROTOTYPE(name, parameters, arguments)                                     \
    ncclResult_t lamprey_wrap_##name parameters;

LAMPREY_WRAPPED_CALLS(LAMPREY_WRAPPER_PROTOTYPE)

#endif
