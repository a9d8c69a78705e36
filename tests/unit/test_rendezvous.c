/* The meeting and the board, between real processes. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "plugin/core/clock.h"
#include "plugin/core/meeting.h"
#include "tests/support/suite.h"
#include "tools/support/require.h"
#include "tools/support/world_fork.h"

enum { PATIENT_MS = 60000, IMPATIENT_MS = 200 };

static uint64_t key;
static struct lamprey_reason why;

static bool run_ranks(int ranks, int doomed, void (*body)(void)) {
    key = (uint64_t)getpid() << 8;
    return world_fork(ranks, doomed, body);
}

static struct lamprey_meeting meet(uint64_t own_key, int seats) {
    struct lamprey_meeting meeting;
    REQUIRE(lamprey_meeting_open(own_key, seats, PATIENT_MS, &meeting, &why), "%s", why.text);
    return meeting;
}

static void require_reason(const char *part) {
    REQUIRE(strstr(why.text, part) != NULL, "rank %d's reason is: %s", world.rank, why.text);
}

static void require_same_everywhere(int value) {
    int first = value;
    world_broadcast(&first, sizeof first);
    REQUIRE(value == first, "rank %d has %d, but rank 0 has %d", world.rank, value, first);
}

static void exchange_data_and_files(void) {
    struct lamprey_meeting meeting = meet(key, world.ranks);
    int ranks[LAMPREY_MAX_RANKS];
    int files[LAMPREY_MAX_RANKS];
    const int own = memfd_create("rank", 0);
    REQUIRE(write(own, &world.rank, sizeof world.rank) > 0, "cannot write");
    REQUIRE(lamprey_meeting_gather(&meeting, &world.rank, sizeof(int), ranks, &why) &&
                lamprey_meeting_gather_files(&meeting, own, files, &why),
            "%s", why.text);

    unsigned seen = 0;
    for (int seat = 0; seat < world.ranks; seat++) {
        int writer = -1;
        REQUIRE(pread(files[seat], &writer, sizeof writer, 0) > 0 && writer == ranks[seat],
                "seat %d has another rank's file", seat);
        seen |= 1U << writer;
    }
    REQUIRE(ranks[meeting.seat] == world.rank && seen == (1U << world.ranks) - 1, "wrong seats");
    REQUIRE(lamprey_meeting_conclude(&meeting, true, &why), "%s", why.text);
}

START_TEST(ranks_meet_and_share_files) {
    ck_assert(run_ranks(_i, -1, exchange_data_and_files));
}
END_TEST

static void meet_by_parity(void) {
    const int parity = world.rank % 2;
    for (int life = 0; life < 20; life++) {
        struct lamprey_meeting meeting = meet(key + (uint64_t)parity, 3);
        int parities[3];
        REQUIRE(lamprey_meeting_gather(&meeting, &parity, sizeof parity, parities, &why) &&
                    parities[0] == parity && parities[1] == parity && parities[2] == parity,
                "two jobs met");
        REQUIRE(lamprey_meeting_conclude(&meeting, true, &why), "%s", why.text);
    }
}

START_TEST(two_keys_never_meet_and_each_can_be_reused) {
    ck_assert(run_ranks(6, -1, meet_by_parity));
}
END_TEST

static void wait_for_one_more(void) {
    struct lamprey_meeting meeting;
    REQUIRE(!lamprey_meeting_open(key, world.ranks + 1, IMPATIENT_MS, &meeting, &why), "met");
    require_reason("not every rank came to set-up within 200 ms");
}

START_TEST(a_missing_rank_ends_the_wait) {
    ck_assert(run_ranks(3, -1, wait_for_one_more));
}
END_TEST

static void veto_in_turn(void) {
    for (int seat = 0; seat < world.ranks; seat++) {
        struct lamprey_meeting meeting = meet(key, world.ranks);
        const bool ready = meeting.seat != seat ? lamprey_meeting_barrier(&meeting, &why)
                                                : lamprey_refuse(&why, "the true cause");
        REQUIRE(!lamprey_meeting_conclude(&meeting, ready, &why), "on despite a veto");
        require_reason("the true cause");
    }
}

START_TEST(a_veto_gives_everyone_its_reason) {
    ck_assert(run_ranks(4, -1, veto_in_turn));
}
END_TEST

static void lose_rank_one(void) {
    struct lamprey_meeting meeting = meet(key, world.ranks);
    if (world.rank == 1)
        raise(SIGKILL);
    REQUIRE(!lamprey_meeting_conclude(&meeting, true, &why), "on without a rank");
    require_reason("a rank left");
}

START_TEST(a_death_turns_the_team_off) {
    ck_assert(run_ranks(4, 1, lose_rank_one));
}
END_TEST

/* The last vote lands just before, at or after the others' deadline. */
static void race_the_deadline(void) {
    for (int delay_us = 0; delay_us < 20000; delay_us += 250) {
        struct lamprey_meeting meeting = meet(key, world.ranks);
        meeting.timeout_ms = 10;
        if (world.rank == 1)
            usleep((unsigned)delay_us);
        require_same_everywhere(lamprey_meeting_conclude(&meeting, true, &why));
    }
}

START_TEST(a_race_with_the_deadline_has_one_verdict) {
    ck_assert(run_ranks(3, -1, race_the_deadline));
}
END_TEST

static void take_over_with_skew(void) {
    unsigned seed = (unsigned)world.rank;
    for (int life = 0; life < 100; life++) {
        struct lamprey_meeting meeting = meet(key, world.ranks);
        REQUIRE(lamprey_meeting_conclude(&meeting, true, &why), "%s", why.text);
        usleep((unsigned)rand_r(&seed) % 300);
        lamprey_board_arrive(meeting.board, meeting.seat, world.rank);
        int first_fast = 0;
        while (!lamprey_board_claim(meeting.board, world.ranks, (uint64_t)first_fast))
            first_fast++;
        require_same_everywhere(first_fast);
        REQUIRE(lamprey_board_claim(meeting.board, world.ranks, (uint64_t)first_fast + 1),
                "a later call went back to NCCL");
    }
}

START_TEST(all_ranks_take_over_at_the_same_call) {
    ck_assert(run_ranks(4, -1, take_over_with_skew));
}
END_TEST

static const struct message {
    size_t bytes;
    int files;
    bool accepted;
} messages[] = {{8, 1, true}, {7, 1, false}, {9, 1, false}, {8, 0, false}, {8, 2, false}};

START_TEST(only_a_message_of_the_expected_shape_is_taken) {
    char name[32];
    snprintf(name, sizeof name, "lamprey-test/%d", getpid());
    const int64_t deadline = lamprey_clock_ms() + PATIENT_MS;
    const int listener = lamprey_channel_listen(name);
    const int sender = lamprey_channel_connect(name);
    const int receiver = lamprey_channel_accept(listener, deadline);
    char data[16] = {0};
    ck_assert(lamprey_channel_send(sender, data, messages[_i].bytes, (int[]){listener, listener},
                                   messages[_i].files));

    const int next_file = dup(listener);
    close(next_file);
    int file = -1;
    ck_assert_int_eq(lamprey_channel_receive(receiver, deadline, data, 8, &file, 1),
                     messages[_i].accepted);
    ck_assert_int_eq(messages[_i].accepted ? file : dup(listener), next_file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, ranks_meet_and_share_files, 2, LAMPREY_MAX_RANKS + 1);
    tcase_add_test(tests, two_keys_never_meet_and_each_can_be_reused);
    tcase_add_test(tests, a_missing_rank_ends_the_wait);
    tcase_add_test(tests, a_veto_gives_everyone_its_reason);
    tcase_add_test(tests, a_death_turns_the_team_off);
    tcase_add_test(tests, a_race_with_the_deadline_has_one_verdict);
    tcase_add_test(tests, all_ranks_take_over_at_the_same_call);
    add_row_tests(tests, only_a_message_of_the_expected_shape_is_taken, messages);
}
