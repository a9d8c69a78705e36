/* This machine's driver, GPUs and links. */
#ifndef LAMPREY_TOOLS_SURVEY_H
#define LAMPREY_TOOLS_SURVEY_H

#include "plugin/core/tuning.h"

enum { SURVEY_MOST_GPUS = 16 };

struct survey {
    int driver; /* the CUDA version that it runs, such as 13000; 0 without a driver */
    int gpus;
    struct lamprey_reason why_none;
    struct survey_gpu {
        char name[LAMPREY_GPU_NAME_BYTES];
        int arch; /* such as 90 */
    } by_ordinal[SURVEY_MOST_GPUS];
    enum lamprey_link links[SURVEY_MOST_GPUS][SURVEY_MOST_GPUS];
};

/* It starts CUDA, after which the process cannot fork ranks. `survey` starts zeroed. */
void survey_take(struct survey *survey);

/* The worst among that many ranks, which take the GPUs in turn. */
enum lamprey_link survey_link(const struct survey *survey, int ranks);

#endif
