#include "plugin/core/handover.h"

enum { MOST_EDGES = 8 };

/* The one node that the stream's next operation will follow, or NULL. */
static CUgraphNode sole_predecessor(CUstream stream) {
    struct lamprey_frontier frontier;
    return lamprey_order_frontier(stream, &frontier) == CUDA_SUCCESS && frontier.count == 1
               ? frontier.nodes[0]
               : NULL;
}

/* On a fork, other work would follow the same predecessor, and be admitted with us. */
static bool may_hand_over(const struct lamprey_team *team, struct lamprey_grid grid) {
    const struct lamprey_batch *batch = &team->batch;
    return team->admits_early && batch->count == 1 && batch->runner == batch->streams[0] &&
           lamprey_plan_is_small(&team->plan, grid);
}

/* A kernel of ours admits its successor itself, after its own wait, so that no chain builds up. */
static void admit_at_once(CUgraphNode ours) {
    CUDA_KERNEL_NODE_PARAMS launch;
    if (lamprey_cu.GraphKernelNodeGetParams(ours, &launch) != CUDA_SUCCESS)
        return;
    struct lamprey_kernel_args args = *(struct lamprey_kernel_args *)launch.kernelParams[0];
    args.admission = LAMPREY_ADMIT_AT_ONCE;
    launch.kernelParams = (void *[]){&args};
    lamprey_cu.GraphKernelNodeSetParams(ours, &launch);
}

/* One that starts early itself could be the end of a chain of any length. */
static bool is_ordinary_kernel(CUgraphNode node) {
    CUgraphNodeType type;
    CUgraphNode earlier[MOST_EDGES];
    struct lamprey_edge edges[MOST_EDGES];
    size_t count = MOST_EDGES;
    if (lamprey_cu.GraphNodeGetType(node, &type) != CUDA_SUCCESS ||
        type != CU_GRAPH_NODE_TYPE_KERNEL ||
        lamprey_cu_edges.GraphNodeGetDependencies(node, earlier, edges, &count) != CUDA_SUCCESS ||
        count >= MOST_EDGES)
        return false;
    for (size_t i = 0; i < count; i++)
        if (edges[i].from_port != 0)
            return false;
    return true;
}

static CUresult depend_on(CUstream stream, CUgraphNode node, struct lamprey_edge edge) {
    return lamprey_cu_edges.StreamUpdateCaptureDependencies(stream, &node, &edge, 1,
                                                            CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

/* True if the stream's next kernel now starts when `node` has begun. */
static bool follow_start(const struct lamprey_team *team, CUstream stream, CUgraphNode node) {
    const struct lamprey_capture *capture = &team->order.captures[0];
    return team->kernels.dependent_launch && node != capture->ours && node != capture->latest &&
           is_ordinary_kernel(node) &&
           depend_on(stream, node,
                     (struct lamprey_edge){.from_port = LAMPREY_PORT_LAUNCH_ORDER,
                                           .type = LAMPREY_EDGE_PROGRAMMATIC}) == CUDA_SUCCESS;
}

CUresult lamprey_handover_launch(struct lamprey_team *team, struct lamprey_launch launch,
                                 const struct lamprey_call *call) {
    struct lamprey_capture *capture = &team->order.captures[0];
    const bool hands_over = may_hand_over(team, launch.grid);
    CUgraphNode node = hands_over ? sole_predecessor(launch.stream) : NULL;
    if (node != NULL && node == capture->ours && capture->ours_hands_over)
        admit_at_once(node);
    launch.has_own_edge = node != NULL && follow_start(team, launch.stream, node);

    const CUresult result = lamprey_team_launch(team, &launch, call);
    if (result == CUDA_SUCCESS) {
        capture->ours = sole_predecessor(launch.stream);
        capture->ours_hands_over = hands_over;
    } else if (launch.has_own_edge) {
        /* Or the program's next kernel would get the edge, and it does not wait. */
        depend_on(launch.stream, node, (struct lamprey_edge){0});
    }
    return result;
}
