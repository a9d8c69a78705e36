/* What the scenarios of failing communicators share. */
#ifndef LAMPREY_TESTS_TROUBLE_H
#define LAMPREY_TESTS_TROUBLE_H

#include "tests/scenarios/job.h"

/* A new job with this variable set, and a first call behind it. */
struct job trouble_open(const char *algorithm, const char *name, const char *value);

/*
 * Whether the plugin's deadlines are checked: on a GPU, since a busy host holds the stand-in up,
 * and without SCENARIO_UNTIMED, which is for tools that slow everything down.
 */
bool trouble_is_timed(void);

/* Aborts, and requires a return within 1 s and a stream that drains. */
void trouble_abort(const struct job *job);

/* Polls until the communicator has an error, which must be `expected`. */
void trouble_await_error(ncclComm_t comm, ncclResult_t expected);

/* Ends an overhearing, which must have had a line of the plugin's with this text. */
void trouble_require_said(const char *format, ...) LAMPREY_PRINTF(1);

/* Every byte of the output must be all ones, and nothing around it have changed. */
void trouble_require_spoilt(const struct sample *sample);

#endif
