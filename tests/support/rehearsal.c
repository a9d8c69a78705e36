#include "tests/support/rehearsal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "plugin/core/clock.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

struct notes *notes;
struct mishap mishap;
char rendezvous[sizeof notes->names[0]];

void await(const _Atomic bool *flag) {
    while (!*flag)
        lamprey_clock_nap();
}

void let_the_host_go_first(void) {
    if (world.rank != HOST)
        await(&notes->has_host);
}

void note_name(const char *name) {
    const int index = notes->name_count++;
    REQUIRE(index < MOST_NAMES, "too many names");
    snprintf(notes->names[index], sizeof notes->names[index], "%s", name);
    notes->has_host = true;
}

static enum wiretap_damage count_message(void) {
    notes->messages_sent[world.rank]++;
    return WIRETAP_INTACT;
}

void sum_once(void) {
    /* With one algorithm the probe is short, and most of a job's time is the probe's. */
    job_configure("lamport-one-shot");
    setenv("LAMPREY_MAX_BYTES", "4K", 1);
    struct job job = job_adopt(world_new_comm(true));
    struct sample sample = job_sample(ncclFloat32, JOB_SMALL_COUNT, SAMPLE_WHOLE);
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job_finish(&job, &sample, 1);
    MUST(cu.StreamDestroy(job.stream));
    notes->stats[world.rank] = stats_from_destroying(job.comm);
}

int count_fast_ranks(void) {
    int fast = 0;
    for (int rank = 0; rank < RANKS; rank++)
        fast += notes->stats[rank].fast == 1;
    return fast;
}

int count_ranks_that_say(const char *reason) {
    int count = 0;
    for (int rank = 0; rank < RANKS; rank++)
        count += strstr(notes->stats[rank].line, reason) != NULL;
    return count;
}

void clear_notes(void) {
    memset(notes, 0, sizeof *notes);
}

struct notes rehearse(void) {
    uint64_t token;
    char job[32];
    ck_assert(getrandom(&token, sizeof token, 0) == sizeof token);
    snprintf(job, sizeof job, "%" PRIx64, token);
    setenv("LAMPREY_JOB", job, 1);
    /* The stand-in only derives a fixed id from this. */
    setenv("NCCL_COMM_ID", "fixed", 1);
    notes = mmap(NULL, sizeof *notes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(notes != MAP_FAILED);

    wiretap = (struct wiretap){let_the_host_go_first, note_name, count_message};
    ck_assert(on_standin(RANKS, -1, NULL, sum_once));
    ck_assert_int_eq(count_fast_ranks(), RANKS);
    ck_assert_int_gt(notes->messages_sent[GUEST], 0);
    wiretap = (struct wiretap){0};
    const struct notes rehearsal = *notes;
    memcpy(rendezvous, rehearsal.names[0], sizeof rendezvous);
    clear_notes();
    return rehearsal;
}

bool is_the_message_of_the_mishap(void) {
    return notes->messages_sent[world.rank]++ == mishap.message && world.rank == mishap.sender;
}
