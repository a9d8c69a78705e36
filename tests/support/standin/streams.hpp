// Streams, events and graphs. All of these need the driver lock.
#pragma once

#include <set>

#include "kernels/args.h"
#include "tests/support/standin/tasks.hpp"

struct CUgraphNode_st {
    standin::Work work;
    CUevent awaited = nullptr;
    CUevent recorded = nullptr;
    std::set<CUgraphNode> after{};
    std::shared_ptr<lamprey_kernel_args> args{}; // of a kernel, which reads them when it runs
    void *parameter = nullptr;
    lamprey_edge edge{}; // from all of `after`
};

struct CUgraph_st {
    cuuint64_t id = 0;
    bool has_allocations = false;
    std::vector<std::shared_ptr<CUgraphNode_st>> nodes;
    std::vector<std::shared_ptr<void>> user_objects;
    std::vector<CUstream> streams; // that capture into it, the origin first
};

struct CUstream_st {
    CUcontext context = nullptr;
    unsigned long long id = 0;
    standin::TaskRef tail;
    CUgraph capture = nullptr;
    std::vector<CUgraphNode> frontier;
    lamprey_edge edge{}; // from the frontier to the next node
};

struct CUevent_st {
    CUcontext context = nullptr;
    standin::TaskRef task;
    // Set when it was last recorded in a capture.
    CUgraph capture = nullptr;
    std::vector<CUgraphNode> frontier;
};

namespace standin {

// Turns the default streams into real ones. Fails unless the stream's context is current.
CUresult resolve(CUstream *stream);

// Runs `work` in stream order, or captures it.
CUresult enqueue(CUstream stream, Work work);
CUresult enqueue_allocation(CUstream stream);

CUgraphNode add_node(CUgraph graph, CUgraphNode_st node, const CUgraphNode *after, size_t count);

// Adds the node at a capturing stream's frontier.
void capture_node(CUstream stream, CUgraphNode_st node);

} // namespace standin
