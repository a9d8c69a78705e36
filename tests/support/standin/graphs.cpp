// Capture and replay.
#include <algorithm>
#include <map>
#include <utility>

#include "tests/support/standin/streams.hpp"

struct CUgraphExec_st {
    std::vector<std::shared_ptr<CUgraphNode_st>> nodes; // each after all that it depends on
    std::vector<std::shared_ptr<void>> user_objects;
};

struct CUuserObject_st {
    std::shared_ptr<void> reference;
};

namespace standin {
namespace {

std::set<CUgraphNode> with_ancestors(std::vector<CUgraphNode> unvisited) {
    std::set<CUgraphNode> found;
    while (!unvisited.empty()) {
        CUgraphNode node = unvisited.back();
        unvisited.pop_back();
        if (found.insert(node).second)
            unvisited.insert(unvisited.end(), node->after.begin(), node->after.end());
    }
    return found;
}

} // namespace

CUgraphNode add_node(CUgraph graph, CUgraphNode_st node, const CUgraphNode *after, size_t count) {
    node.after.insert(after, after + count);
    graph->nodes.push_back(std::make_shared<CUgraphNode_st>(std::move(node)));
    return graph->nodes.back().get();
}

void capture_node(CUstream stream, CUgraphNode_st node) {
    node.edge = std::exchange(stream->edge, {});
    stream->frontier = {add_node(stream->capture, std::move(node), stream->frontier.data(),
                                 stream->frontier.size())};
}

CUresult StreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
    static cuuint64_t captures;
    LAMPREY_TRY(resolve(&stream));
    stream->capture = new CUgraph_st;
    stream->capture->id = ++captures;
    stream->capture->streams = {stream};
    return CUDA_SUCCESS;
}

CUresult StreamEndCapture(CUstream stream, CUgraph *graph) {
    LAMPREY_TRY(resolve(&stream));
    *graph = stream->capture;
    const std::set<CUgraphNode> joined = with_ancestors(stream->frontier);
    bool all_joined = true;
    for (CUstream member : (*graph)->streams) {
        for (CUgraphNode node : member->frontier)
            all_joined &= joined.count(node) != 0;
        member->capture = nullptr;
        member->frontier.clear();
    }
    return all_joined ? CUDA_SUCCESS
                      : violation(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a fork was not joined");
}

CUresult StreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                              CUgraph *graph, const CUgraphNode **frontier, size_t *count) {
    LAMPREY_TRY(resolve(&stream));
    *status = stream->capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                         : CU_STREAM_CAPTURE_STATUS_NONE;
    if (id != nullptr && stream->capture != nullptr)
        *id = stream->capture->id;
    if (graph != nullptr)
        *graph = stream->capture;
    if (frontier != nullptr)
        *frontier = stream->frontier.data();
    if (count != nullptr)
        *count = stream->frontier.size();
    return CUDA_SUCCESS;
}

CUresult StreamUpdateCaptureDependencies(CUstream stream, CUgraphNode *nodes, size_t count,
                                         unsigned flags) {
    LAMPREY_TRY(resolve(&stream));
    if (stream->capture == nullptr)
        return violation(CUDA_ERROR_ILLEGAL_STATE, "dependencies for a stream outside a capture");
    std::set<CUgraphNode> frontier(nodes, nodes + count);
    if (flags == CU_STREAM_ADD_CAPTURE_DEPENDENCIES)
        frontier.insert(stream->frontier.begin(), stream->frontier.end());
    stream->frontier.assign(frontier.begin(), frontier.end());
    return CUDA_SUCCESS;
}

CUresult StreamUpdateCaptureEdges(CUstream stream, CUgraphNode *nodes, const lamprey_edge *edges,
                                  size_t count, unsigned flags) {
    if (count != 1 || nodes[0]->args == nullptr)
        return violation(CUDA_ERROR_INVALID_VALUE, "annotating more than one kernel's edge");
    LAMPREY_TRY(resolve(&stream));
    stream->edge = edges[0];
    return StreamUpdateCaptureDependencies(stream, nodes, count, flags);
}

CUresult GraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    *type = node->args != nullptr ? CU_GRAPH_NODE_TYPE_KERNEL : CU_GRAPH_NODE_TYPE_HOST;
    return CUDA_SUCCESS;
}

CUresult GraphNodeGetEdges(CUgraphNode node, CUgraphNode *earlier, lamprey_edge *edges,
                           size_t *count) {
    *count = std::min(*count, node->after.size());
    std::copy_n(node->after.begin(), *count, earlier);
    std::fill_n(edges, *count, node->edge);
    return CUDA_SUCCESS;
}

CUresult UserObjectCreate(CUuserObject *object, void *data, CUhostFn destroy, unsigned /*count*/,
                          unsigned /*flags*/) {
    *object = new CUuserObject_st{std::shared_ptr<void>(data, destroy)};
    return CUDA_SUCCESS;
}

CUresult UserObjectRelease(CUuserObject object, unsigned /*count*/) {
    delete object;
    return CUDA_SUCCESS;
}

CUresult GraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned /*count*/,
                               unsigned /*flags*/) {
    graph->user_objects.push_back(object->reference);
    return CUDA_SUCCESS;
}

CUresult GraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                           size_t count) {
    *node = add_node(graph, {}, after, count);
    return CUDA_SUCCESS;
}

CUresult GraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                 size_t count, CUevent event) {
    *node = add_node(graph, {nullptr, nullptr, event, {}}, after, count);
    return CUDA_SUCCESS;
}

CUresult GraphAddDependencies(CUgraph /*graph*/, const CUgraphNode *from, const CUgraphNode *to,
                              size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!to[i]->after.insert(from[i]).second)
            return violation(CUDA_ERROR_INVALID_VALUE, "an edge that is there already");
    return CUDA_SUCCESS;
}

CUresult GraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                 size_t count) {
    if (graph->has_allocations)
        return CUDA_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < count; i++)
        if (to[i]->after.erase(from[i]) == 0)
            return violation(CUDA_ERROR_INVALID_VALUE, "removing an edge that is not there");
    return CUDA_SUCCESS;
}

CUresult GraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                   unsigned long long /*flags*/) {
    *executable = new CUgraphExec_st{graph->nodes, graph->user_objects};
    // Nodes are made in a valid order, except a record node, which is a leaf and gains edges later.
    std::stable_partition((*executable)->nodes.begin(), (*executable)->nodes.end(),
                          [](const auto &node) { return node->recorded == nullptr; });
    return CUDA_SUCCESS;
}

// Event nodes act as waits and records issued at the launch.
CUresult GraphLaunch(CUgraphExec executable, CUstream stream) {
    LAMPREY_TRY(resolve(&stream));
    std::map<CUgraphNode, TaskRef> tasks;
    std::vector<TaskRef> all = {stream->tail};
    for (const auto &node : executable->nodes) {
        std::vector<TaskRef> after = {stream->tail};
        for (CUgraphNode earlier : node->after)
            after.push_back(tasks.at(earlier));
        if (node->awaited != nullptr)
            after.push_back(node->awaited->task);
        all.push_back(tasks[node.get()] = start_task(stream->context, node->work, after));
        if (node->recorded != nullptr)
            node->recorded->task = all.back();
    }
    stream->tail = start_task(stream->context, nullptr, all);
    return CUDA_SUCCESS;
}

CUresult GraphDestroy(CUgraph graph) {
    delete graph;
    return CUDA_SUCCESS;
}

CUresult GraphExecDestroy(CUgraphExec executable) {
    delete executable;
    return CUDA_SUCCESS;
}

} // namespace standin
