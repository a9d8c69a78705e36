/* The doctor's trial run, which lamprey/measure carries out. */
#include <stdlib.h>
#include <string.h>

#include "tools/command/options.h"
#include "tools/doctor/checkup.h"

enum { SUMS_SECONDS = 180 };

static void become_measure(void *data) {
    const struct checkup *checkup = *(struct checkup **)data;
    /* These are meant for the user's job, whose ranks and files the check must leave alone. */
    unsetenv("OMPI_COMM_WORLD_SIZE");
    unsetenv("LAMPREY_STATS_FILE");
    unsetenv("NCCL_DEBUG_FILE");
    setenv("NCCL_DEBUG", "WARN", 1);
    unsetenv("NCCL_COMM_ID");
    char ranks[16];
    snprintf(ranks, sizeof ranks, "%d", checkup->sums.ranks);
    nccls_become_measure(checkup->nccls.chosen,
                         (char *[]){"lamprey", "doctor", "--ranks", ranks, NULL});
}

void checkup_run_sums(struct checkup *checkup) {
    static const char report_it[] =
        "Do not use Lamprey here until the check passes. If its output "
        "does not name the cause, report it with lamprey doctor --json.";
    struct child *child = &checkup->sums.child;
    child_run(become_measure, &checkup, sizeof(struct checkup *), SUMS_SECONDS, child);
    checkup_note_lines(checkup, ADVICE_ON_A_VARIABLE, child->output, "ignoring ");
    checkup_note_lines(checkup, ADVICE_ON_A_VARIABLE, child->output, "cannot load ");
    const char *verdict = strstr(child->output, DOCTOR_VERDICT);
    if (child->outcome == CHILD_SUCCEEDED && verdict != NULL)
        checkup->sums.fast = strtoull(verdict + strlen(DOCTOR_VERDICT), NULL, 10);
    checkup->sums.outcome = checkup->sums.fast > 0 ? SUMS_RIGHT : SUMS_FAILED;

    static const char refusal[] = "is not accelerated: ";
    const char *reason = strstr(child->output, refusal);
    if (child->outcome == CHILD_TIMED_OUT)
        checkup_note(checkup, report_it, "the check did not end within %d s", SUMS_SECONDS);
    else if (child->outcome == CHILD_FAILED && reason != NULL)
        checkup_note(checkup,
                     "Jobs here stay on NCCL, and are safe. Look this reason up under "
                     "Troubleshooting in the manual.",
                     "the plugin stayed off: %.*s", (int)strcspn(reason + strlen(refusal), "\n"),
                     reason + strlen(refusal));
    else if (child->outcome == CHILD_FAILED)
        checkup_note(checkup, report_it, "the check failed");
    else if (checkup->sums.fast == 0)
        checkup_note(checkup, "Raise LAMPREY_MAX_BYTES, or the limits in LAMPREY_TUNING.",
                     "the limits left every call of the check to NCCL");
}
