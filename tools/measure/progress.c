#include "tools/measure/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "tools/measure/labels.h"
#include "tools/support/world.h"

#define CLEAR_LINE "\r\033[K"

static bool has_terminal(void) {
    return world.rank == 0 && isatty(STDERR_FILENO);
}

void progress_begin(enum contender contender) {
    if (world.rank == 0 && !has_terminal())
        fprintf(stderr, "timing %s at %d ranks\n", label_contender(contender), world.ranks);
}

void progress_note(struct trial *trial, int ranks, enum contender contender, const char *step) {
    snprintf(trial->step, sizeof trial->step, "%d ranks, %s: %s", ranks, label_contender(contender),
             step);
}

void progress_step(struct trial *trial, enum contender contender, const char *step) {
    progress_note(trial, world.ranks, contender, step);
    if (has_terminal())
        fprintf(stderr, CLEAR_LINE "%s", trial->step);
}

void progress_end(void) {
    if (has_terminal())
        fputs(CLEAR_LINE, stderr);
}
