/* All that `lamprey doctor` finds out. */
#ifndef LAMPREY_TOOLS_CHECKUP_H
#define LAMPREY_TOOLS_CHECKUP_H

#include "tools/command/child.h"
#include "tools/command/nccls.h"
#include "tools/support/survey.h"

enum { MOST_PROBLEMS = 32 };

#define ADVICE_ON_A_VARIABLE "Correct the variable, or unset it."

/* Those that bear on Lamprey. It ends with NULL. */
extern const char *const checkup_nccl_variables[];

struct checkup {
    const char *plugin;      /* NULL if it is missing */
    char driver_release[32]; /* empty if unknown */
    struct survey survey;
    struct nccls nccls;
    struct {
        enum { SUMS_NOT_RUN, SUMS_FAILED, SUMS_RIGHT } outcome;
        int ranks;
        size_t fast; /* on each rank */
        struct child child;
    } sums;
    int problem_count;
    struct problem {
        char text[512];
        const char *advice;
    } problems[MOST_PROBLEMS];
};

/* The same text is noted only once. Returns false, for `return checkup_note(...)`. */
bool checkup_note(struct checkup *checkup, const char *advice, const char *format, ...)
    LAMPREY_PRINTF(3);

/* Notes each of the plugin's lines in `output` that starts with `start`. */
void checkup_note_lines(struct checkup *checkup, const char *advice, const char *output,
                        const char *start);

/* Looks at the installation, the machine and the settings. False if no sums can be run. */
bool checkup_examine(struct checkup *checkup);

/* Runs checked all-reduces through the plugin, on the ranks that the examination chose. */
void checkup_run_sums(struct checkup *checkup);

void checkup_print_text(const struct checkup *checkup);
void checkup_print_json(const struct checkup *checkup);

#endif
