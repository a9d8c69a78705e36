#include "tools/command/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tools/support/require.h"

/* Enough for lamprey/measure to end its ranks and its MPS daemon. */
enum { GRACE_SECONDS = 15 };

static bool has_ended_within(pid_t process, int seconds, int *status) {
    const int64_t deadline = lamprey_clock_ms() + (int64_t)seconds * 1000;
    for (; waitpid(process, status, WNOHANG) == 0; usleep(2000))
        if (lamprey_clock_ms() > deadline)
            return false;
    return true;
}

static _Noreturn void be_child(void (*body)(void *), void *data, int output) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    body(data);
    fflush(NULL);
    _exit(0);
}

static void read_ends(int output, struct child *child) {
    enum { HALF = sizeof child->output / 2 - 1 };
    const off_t end = lseek(output, 0, SEEK_END);
    const bool is_cut = end > (off_t)2 * HALF;
    memset(child->output, 0, sizeof child->output);
    if (pread(output, child->output, is_cut ? HALF : 2 * HALF, 0) == HALF && is_cut &&
        pread(output, child->output + HALF + 1, HALF, end - HALF) > 0)
        child->output[HALF] = '\n';
}

void child_run(void (*body)(void *data), void *data, size_t bytes, int seconds,
               struct child *child) {
    /* A file, since a daemon that the child starts would keep a pipe open. */
    const int output = memfd_create("output", MFD_CLOEXEC);
    void *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(output >= 0 && shared != MAP_FAILED, "cannot create shared memory");
    fcntl(output, F_SETFL, O_APPEND);
    memcpy(shared, data, bytes);
    /* Left ignored by whoever started us, it would leave nothing to wait for. */
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    const pid_t process = fork();
    REQUIRE(process >= 0, "cannot fork");
    if (process == 0)
        be_child(body, shared, output);

    int status = -1;
    if (has_ended_within(process, seconds, &status)) {
        child->outcome = status == 0 ? CHILD_SUCCEEDED : CHILD_FAILED;
    } else {
        child->outcome = CHILD_TIMED_OUT;
        kill(process, SIGTERM);
        /* Not waited for: one that is stuck in the driver may never end. */
        if (!has_ended_within(process, GRACE_SECONDS, &status))
            kill(process, SIGKILL);
    }
    read_ends(output, child);
    memcpy(data, shared, bytes);
    munmap(shared, bytes);
    close(output);
}
