/* Groups, and the calls that enqueue work. */
#include "plugin/core/clock.h"
#include "tests/support/standin/nccl/comm.h"

/* nccl.h has no prototypes for these. */
ncclResult_t ncclGroupStart(void); /* NOLINT(readability-redundant-declaration) */
ncclResult_t ncclGroupEnd(void);   /* NOLINT(readability-redundant-declaration) */

static _Thread_local struct {
    int depth;
    ncclResult_t error;
    struct queue queue;
} group;

static bool is_meeting(const struct operation *operation) {
    return operation->kind == SUSPENDING || operation->kind == RESUMING;
}

/* As in NCCL, a group's suspends come before its resumes. */
static ncclResult_t change_suspensions(void) {
    for (int pass = SUSPENDING; pass <= RESUMING; pass++) {
        for (int i = 0; i < group.queue.count; i++) {
            const struct operation *operation = &group.queue.operations[i];
            if ((int)operation->kind != pass)
                continue;
            if (operation->comm->is_suspended == (pass == SUSPENDING))
                return ncclInvalidUsage;
            operation->comm->is_suspended = pass == SUSPENDING;
        }
    }
    return ncclSuccess;
}

static void launch(const struct operation *operation) {
    ncclComm_t comm = operation->comm;
    while (is_meeting(operation) && !exchange_has_met(comm->exchange))
        lamprey_clock_nap();
    if (operation->kind != ENQUEUED)
        return;
    /* As in NCCL, the first send or receive starts only on an idle GPU. */
    if (operation->job.kind != EXCHANGE_ALL_REDUCE && !comm->has_transferred) {
        await_gpu(comm);
        comm->has_transferred = true;
    }
    CUcontext popped;
    MUST(cu.CtxPushCurrent(comm->context));
    MUST(cu.LaunchHostFunc(operation->stream, exchange_run,
                           exchange_keep(comm->exchange, &operation->job)));
    MUST(cu.CtxPopCurrent(&popped));
}

static void append(struct queue *queue, const struct operation *operation) {
    REQUIRE(queue->count < MAX_OPERATIONS, "too many operations in a group");
    queue->operations[queue->count++] = *operation;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
    if (comm->polls_left > 0 && --comm->polls_left == 0) {
        for (int i = 0; i < comm->unlaunched.count; i++)
            launch(&comm->unlaunched.operations[i]);
        comm->unlaunched.count = 0;
    }
    *asyncError = comm->polls_left > 0 ? ncclInProgress : ncclSuccess;
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void) {
    group.depth++;
    return ncclSuccess;
}

static ncclResult_t end_group(bool launches) {
    if (group.depth == 0)
        return ncclInvalidUsage;
    if (--group.depth > 0)
        return ncclSuccess;
    if (launches && group.error == ncclSuccess)
        group.error = change_suspensions();
    ncclResult_t result = group.error;
    for (int i = 0; launches && group.error == ncclSuccess && i < group.queue.count; i++) {
        const struct operation *operation = &group.queue.operations[i];
        if (is_meeting(operation)) {
            await_gpu(operation->comm);
            exchange_arrive(operation->comm->exchange);
        }
        if (operation->comm->blocking)
            continue;
        append(&operation->comm->unlaunched, operation);
        operation->comm->polls_left = 3;
        result = ncclInProgress;
    }
    /* After every local rank has arrived, since this thread may drive several. */
    for (int i = 0; launches && group.error == ncclSuccess && i < group.queue.count; i++)
        if (group.queue.operations[i].comm->blocking)
            launch(&group.queue.operations[i]);
    group.queue.count = 0;
    group.error = ncclSuccess;
    return result;
}

ncclResult_t ncclGroupEnd(void) {
    return end_group(true);
}

ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t *simInfo) {
    simInfo->estimatedTime = (float)group.queue.count;
    return end_group(false);
}

ncclResult_t submit(const struct operation *operation, ncclResult_t error) {
    group.depth++;
    if (error != ncclSuccess)
        group.error = error;
    else if (operation->kind != ENQUEUED || operation->job.count > 0)
        append(&group.queue, operation);
    const ncclResult_t result = end_group(true);
    return error != ncclSuccess ? error : result;
}

/* The only operation that can be made is a sum, since the only factor allowed is 1. */
ncclResult_t ncclRedOpCreatePreMulSum(ncclRedOp_t *op, void *scalar, ncclDataType_t datatype,
                                      ncclScalarResidence_t residence, ncclComm_t comm) {
    (void)residence, (void)comm;
    *op = ncclNumOps;
    return number_decode(datatype, number_load(datatype, scalar, 0)) == 1 ? ncclSuccess
                                                                          : ncclInvalidArgument;
}

ncclResult_t ncclRedOpDestroy(ncclRedOp_t op, ncclComm_t comm) {
    (void)comm;
    return op == ncclNumOps ? ncclSuccess : ncclInvalidArgument;
}

static ncclResult_t check(const struct exchange_job *job, const struct ncclComm *comm) {
    int generation;
    MUST(cu.DeviceGetAttribute(&generation, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                               comm->device));
    const bool is_fp8 = job->type == ncclFloat8e4m3 || job->type == ncclFloat8e5m2;
    if (job->type >= ncclNumTypes || job->op > ncclNumOps || (is_fp8 && generation < 9))
        return ncclInvalidArgument;
    if (comm->is_revoked)
        return ncclInvalidUsage;
    return job->kind == EXCHANGE_ALL_REDUCE && job->count > 0 ? tuner_consult(comm) : ncclSuccess;
}

static ncclResult_t enqueue(const struct exchange_job *job, ncclComm_t comm, CUstream stream) {
    return submit(&(struct operation){ENQUEUED, *job, comm, stream}, check(job, comm));
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
    return enqueue(&(struct exchange_job){.kind = EXCHANGE_ALL_REDUCE,
                                          .input = sendbuff,
                                          .output = recvbuff,
                                          .count = count,
                                          .type = datatype,
                                          .op = op},
                   comm, stream);
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
    return enqueue(&(struct exchange_job){.kind = EXCHANGE_SEND,
                                          .input = sendbuff,
                                          .count = count,
                                          .type = datatype,
                                          .peer = peer},
                   comm, stream);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
    return enqueue(&(struct exchange_job){.kind = EXCHANGE_RECEIVE,
                                          .output = recvbuff,
                                          .count = count,
                                          .type = datatype,
                                          .peer = peer},
                   comm, stream);
}
