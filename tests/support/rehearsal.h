/* Jobs on the stand-in that all meet under one known name, so that a test can disturb them. */
#ifndef LAMPREY_TESTS_REHEARSAL_H
#define LAMPREY_TESTS_REHEARSAL_H

#include <sys/un.h>

#include "tests/scenarios/job.h"
#include "tests/support/wiretap.h"

enum { RANKS = 3, HOST = 0, GUEST = 1, MOST_NAMES = 16 };

/* Half of the deadline that on_standin sets. */
enum { AT_ONCE_MS = 30000 };

/* What the test, its ranks and its outsider tell each other about one job. */
extern struct notes {
    _Atomic bool has_host;
    _Atomic bool outsider_is_ready;
    _Atomic bool was_killed;
    _Atomic int name_count;
    char names[MOST_NAMES][sizeof(struct sockaddr_un)];
    int messages_sent[RANKS];
    struct stats stats[RANKS];
} * notes;

/* The message that a test picks out. */
extern struct mishap {
    int sender;
    int message;
    enum wiretap_damage damage;
} mishap;

extern char rendezvous[sizeof notes->names[0]];

/* Runs an undisturbed job. The test's later jobs, and nobody else's, meet under the same name. */
struct notes rehearse(void);

/* A rank's part in such a job. */
void sum_once(void);

/* For the wiretap. The last also counts the message. */
void let_the_host_go_first(void);
void note_name(const char *name);
bool is_the_message_of_the_mishap(void);

void await(const _Atomic bool *flag);
void clear_notes(void);
int count_fast_ranks(void);
int count_ranks_that_say(const char *reason);

#endif
