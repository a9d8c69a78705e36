// Work with dependencies. Each task runs on a thread of its own as soon as it may, so whatever was
// left unordered really overlaps. All of these need the driver lock.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tests/support/standin/driver.hpp"

namespace standin {

using Work = std::function<void()>;

struct Task;
using TaskRef = std::shared_ptr<Task>;

// `work` may be empty, and runs without the lock. Null entries of `after` are ignored.
TaskRef start_task(CUcontext context, Work work, const std::vector<TaskRef> &after);

bool is_finished(const TaskRef &task);

// These give up the lock while they wait.
void await_task(TaskRef task);
void await_context(CUcontext context);

// In seconds.
double finish_time(const TaskRef &task);

} // namespace standin
