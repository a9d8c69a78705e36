// What the parts of the stand-in driver share. Every driver function runs under driver_lock().
#pragma once

#include <mutex>
#include <type_traits>

extern "C" {
#include "tests/support/standin/inspect.h"
#include "tools/support/gpu.h"
}

#include "tests/support/standin/machine.hpp"

// One context for each device.
struct CUctx_st {
    int device;
    CUresult fault; // sticky, once a kernel has made a forbidden access
};

namespace standin {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared
#define STANDIN_DECLARE(name, version) std::remove_pointer_t<PFN_cu##name##_v##version> name;
GPU_FUNCTIONS(STANDIN_DECLARE)
std::remove_pointer_t<decltype(lamprey_driver_edges::GraphNodeGetDependencies)> GraphNodeGetEdges;
std::remove_pointer_t<decltype(lamprey_driver_edges::StreamUpdateCaptureDependencies)>
    StreamUpdateCaptureEdges;

std::mutex &driver_lock();

// Null when the calling thread has none.
CUcontext current_context();

// Counts and describes a violation, and returns `error`. Safe without the lock.
CUresult violation(CUresult error, const char *what);

// Fails unless `owner` is the current context.
CUresult require_context(CUcontext owner, const char *what);

extern int live_objects;

} // namespace standin
