/*
 * One real rank at a meeting whose other ranks follow a fuzzer's input. A zero byte stands for
 * doing the right thing, so that the empty input is a good meeting and each mutation strays from
 * one.
 *
 * The others queue all that they have to say before the rank listens to any of it. That needs no
 * thread, and so an input always takes the same path.
 */
#ifndef LAMPREY_TESTS_SCRIPT_H
#define LAMPREY_TESTS_SCRIPT_H

#include "plugin/core/meeting.h"
#include "tests/sanitized/fuzz.h"

enum script_step { SCRIPT_WELCOME, SCRIPT_DATA, SCRIPT_FILES, SCRIPT_VOTES, SCRIPT_STEPS };

enum { SCRIPT_MOST_BYTES_EACH = 64 };

extern struct script {
    struct fuzz_input input;
    int seats;
    size_t bytes_each; /* in SCRIPT_DATA */
    /* What the seats put into SCRIPT_DATA, one after the other. */
    uint8_t data[LAMPREY_MAX_RANKS * SCRIPT_MOST_BYTES_EACH];
    /* The first step with a bad message or none, or SCRIPT_STEPS. */
    enum script_step first_bad_step;
} script;

void script_begin(const uint8_t *data, size_t size);

/* Sends this good message, or whatever the input makes of it. */
void script_say(int socket, enum script_step step, const void *data, size_t bytes, int file,
                int file_count);

/* The same for a round's message, which speaks for `count` seats from `first` on. */
void script_say_round(int socket, enum script_step step, int first, int count);

/* Ends what is said on a socket. It stays open until script_end. */
void script_finish(int socket);

/* Opens the real rank's meeting, under a key that no other process has. */
bool script_open(struct lamprey_meeting *meeting, struct lamprey_reason *why);

/* Runs the rounds. Each must succeed if and only if all so far was good. True if all did. */
bool script_run_rounds(struct lamprey_meeting *meeting, struct lamprey_reason *why);

/* Requires that no file is left open, and that nothing waited for the deadline. */
void script_end(void);

#endif
