#include "tools/doctor/checkup.h"

#include <stdarg.h>
#include <string.h>

const char *const checkup_nccl_variables[] = {"NCCL_TUNER_PLUGIN",
                                              "NCCL_P2P_DISABLE",
                                              "NCCL_P2P_LEVEL",
                                              "NCCL_ALGO",
                                              "NCCL_LAUNCH_ORDER_IMPLICIT",
                                              "NCCL_CHECK_POINTERS",
                                              "NCCL_CHECK_MODE",
                                              "NCCL_COMM_ID",
                                              "NCCL_GRAPH_MIXING_SUPPORT",
                                              "CUDA_VISIBLE_DEVICES",
                                              NULL};

bool checkup_note(struct checkup *checkup, const char *advice, const char *format, ...) {
    struct problem problem = {.advice = advice};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    for (int i = 0; i < checkup->problem_count; i++)
        if (strcmp(checkup->problems[i].text, problem.text) == 0)
            return false;
    if (checkup->problem_count < MOST_PROBLEMS)
        checkup->problems[checkup->problem_count++] = problem;
    return false;
}

void checkup_note_lines(struct checkup *checkup, const char *advice, const char *output,
                        const char *start) {
    static const char prefix[] = "lamprey: ";
    for (const char *line = output; (line = strstr(line, prefix)) != NULL;) {
        line += strlen(prefix);
        if (strncmp(line, start, strlen(start)) == 0)
            checkup_note(checkup, advice, "%.*s", (int)strcspn(line, "\n"), line);
    }
}
