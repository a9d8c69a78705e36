/* A team of the C API whose calls are tallied, so that closing it asserts which path each took. */
#ifndef LAMPREY_TESTS_CREW_H
#define LAMPREY_TESTS_CREW_H

#include "tests/scenarios/api.h"
#include "tests/scenarios/trouble.h"
#include "tools/support/direct.h"

/* The buffer has two halves of JOB_MAX_BYTES. */
struct crew {
    lamprey_team_t team;
    CUstream stream;
    lamprey_info_t tally;
};

/* With zero-copy calls in one shot where the limits allow, and in two shots from three ranks on. */
extern const char *const crew_algorithms[2];

/* Made while one more variable is set, unless `name` is NULL. */
struct crew crew_open(const char *algorithm, const char *name, const char *value);

void crew_close(struct crew *crew);

/* Tallied by its size. */
void crew_all_reduce(struct crew *crew, const struct sample *sample, CUstream stream);

/* Copies the input to half 0 or 1 of the buffer, as a producer would, and reduces it there. */
void crew_zero_copy(struct crew *crew, const struct sample *sample, int half);

/* As job_finish. */
void crew_finish(const struct crew *crew, struct sample *samples, size_t count);

#define EXPECT(call, expected, text) crew_expect(call, expected, text, #call)
void crew_expect(lamprey_status_t status, lamprey_status_t expected, const char *text,
                 const char *call);

#endif
