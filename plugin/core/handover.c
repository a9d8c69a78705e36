#include "plugin/core/handover.h"

#include "kernels/args.h"

/* The one node that the stream's next operation will follow, or NULL. */
static CUgraphNode sole_predecessor(CUstream stream, cuuint64_t *capture) {
    CUstreamCaptureStatus status;
    const CUgraphNode *nodes;
    size_t count;
    const bool is_known = lamprey_cu.StreamGetCaptureInfo(stream, &status, capture, NULL, &nodes,
                                                          &count) == CUDA_SUCCESS &&
                          status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return is_known && count == 1 ? nodes[0] : NULL;
}

void lamprey_handover_prepare(const struct lamprey_handover *handover, CUstream stream) {
    cuuint64_t capture;
    CUgraphNode node = sole_predecessor(stream, &capture);
    CUDA_KERNEL_NODE_PARAMS launch;
    if (node == NULL || node != handover->node || capture != handover->capture ||
        lamprey_cu.GraphKernelNodeGetParams(node, &launch) != CUDA_SUCCESS)
        return;
    struct lamprey_kernel_args args = *(struct lamprey_kernel_args *)launch.kernelParams[0];
    args.admission = LAMPREY_ADMIT_AT_ONCE;
    launch.kernelParams = (void *[]){&args};
    lamprey_cu.GraphKernelNodeSetParams(node, &launch);
}

void lamprey_handover_note(struct lamprey_handover *handover, CUstream stream) {
    handover->node = sole_predecessor(stream, &handover->capture);
}
