#include "tests/support/standin/tasks.hpp"

#include <chrono>
#include <condition_variable>
#include <thread>

namespace standin {

struct Task {
    CUcontext context = nullptr;
    Work work;
    int unmet = 0;
    bool finished = false;
    double finished_at = 0;
    std::vector<TaskRef> followers;
};

namespace {

int unfinished[kMaxGpus];

// Never destroyed, since tasks may still run while the process exits.
std::condition_variable_any &progress() {
    static auto &condition = *new std::condition_variable_any;
    return condition;
}

void finish(Task &task, std::vector<TaskRef> &ready) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    task.finished = true;
    task.finished_at = std::chrono::duration<double>(now).count();
    unfinished[task.context->device]--;
    for (const TaskRef &follower : task.followers)
        if (--follower->unmet == 0)
            ready.push_back(follower);
    task.followers.clear();
    progress().notify_all();
}

void run_all(std::vector<TaskRef> ready) {
    while (!ready.empty()) {
        const TaskRef task = ready.back();
        ready.pop_back();
        if (!task->work) {
            finish(*task, ready);
            continue;
        }
        std::thread([task] {
            task->work();
            const std::lock_guard<std::mutex> guard(driver_lock());
            std::vector<TaskRef> followers;
            finish(*task, followers);
            run_all(followers);
        }).detach();
    }
}

} // namespace

TaskRef start_task(CUcontext context, Work work, const std::vector<TaskRef> &after) {
    auto task = std::make_shared<Task>();
    task->context = context;
    task->work = std::move(work);
    unfinished[context->device]++;
    for (const TaskRef &earlier : after) {
        if (is_finished(earlier))
            continue;
        earlier->followers.push_back(task);
        task->unmet++;
    }
    if (task->unmet == 0)
        run_all({task});
    return task;
}

bool is_finished(const TaskRef &task) {
    return task == nullptr || task->finished;
}

void await_task(TaskRef task) {
    progress().wait(driver_lock(), [held = std::move(task)] { return is_finished(held); });
}

void await_context(CUcontext context) {
    progress().wait(driver_lock(), [=] { return unfinished[context->device] == 0; });
}

double finish_time(const TaskRef &task) {
    return task->finished_at;
}

} // namespace standin
