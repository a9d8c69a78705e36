#include "tests/gpu/watchdog.h"

#include <execinfo.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/support/world.h"

enum { MOST_FRAMES = 48, TURN_MS = 100, LAST_WORDS_SECONDS = 2 };

static char heading[128];

/* On stdout, since a scenario may be overhearing stderr. */
static void report_hang(int number) {
    (void)number;
    /* mpirun kills all ranks when one ends, so each stays until the others have had their turn. */
    alarm(LAST_WORDS_SECONDS);
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    poll(NULL, 0, world.rank * TURN_MS);
    if (write(STDOUT_FILENO, heading, strlen(heading)) > 0)
        backtrace_symbols_fd(frames, count, STDOUT_FILENO);
    for (;;)
        pause();
}

void watchdog_start(const char *scenario, unsigned seconds) {
    snprintf(heading, sizeof heading, "rank %d hung in %s, at:\n", world.rank, scenario);
    /* Its first use loads a library, which a signal handler must not do. */
    void *frame;
    backtrace(&frame, 1);
    /* With these flags the handler's own alarm ends the process. */
    const struct sigaction action = {.sa_handler = report_hang,
                                     .sa_flags = SA_RESETHAND | SA_NODEFER};
    sigaction(SIGALRM, &action, NULL);
    alarm(seconds);
}
