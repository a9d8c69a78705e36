/* What a job's rendezvous does about a message that it cannot use. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "plugin/core/meeting.h"
#include "tests/support/on_standin.h"
#include "tests/support/rehearsal.h"
#include "tests/support/suite.h"
#include "tools/support/world_fork.h"

static enum wiretap_damage damage_one_message(void) {
    return is_the_message_of_the_mishap() ? mishap.damage : WIRETAP_INTACT;
}

static void damage_each_message_in_turn(int sender, enum wiretap_damage damage) {
    const int messages = rehearse().messages_sent[sender];
    const int last_round = messages - (sender == HOST ? RANKS - 1 : 1);
    wiretap = (struct wiretap){let_the_host_go_first, note_name, damage_one_message};
    for (int message = 0; message < messages; message++) {
        mishap = (struct mishap){sender, message, damage};
        clear_notes();
        const int64_t start = lamprey_clock_ms();
        ck_assert_msg(on_standin(RANKS, -1, NULL, sum_once), "message %d broke the job", message);
        ck_assert_msg(lamprey_clock_ms() - start < AT_ONCE_MS, "message %d took long", message);
        ck_assert_int_gt(notes->messages_sent[sender], message);
        /* The last round only waits for the votes, and all of those may be on the board. */
        if (message >= last_round && count_fast_ranks() == RANKS)
            continue;
        ck_assert_msg(count_ranks_that_say("not accelerated: ") == RANKS &&
                          count_ranks_that_say("malformed message") > 0,
                      "after message %d: %s", message, notes->stats[GUEST].line);
    }
}

START_TEST(a_bad_message_from_the_host_is_refused_at_once) {
    damage_each_message_in_turn(HOST, _i);
}
END_TEST

START_TEST(a_bad_message_from_a_guest_is_refused_at_once) {
    damage_each_message_in_turn(GUEST, _i);
}
END_TEST

static void leave_room_for_one_file(void) {
    let_the_host_go_first();
    if (world.rank != GUEST)
        return;
    const int next_file = dup(STDERR_FILENO);
    close(next_file);
    struct rlimit limit;
    MUST(getrlimit(RLIMIT_NOFILE, &limit));
    /* That is the socket which is being bound. */
    limit.rlim_cur = (rlim_t)next_file;
    MUST(setrlimit(RLIMIT_NOFILE, &limit));
}

static void meet_without_room(void) {
    struct lamprey_meeting meeting;
    struct lamprey_reason why;
    const bool met = lamprey_meeting_open((uint64_t)getppid(), 2, AT_ONCE_MS, &meeting, &why);
    REQUIRE(world.rank == HOST ? met : !met && strstr(why.text, strerror(EMFILE)) != NULL,
            "rank %d: %s", world.rank, met ? "met" : why.text);
}

START_TEST(a_rank_without_room_for_a_file_does_not_blame_the_sender) {
    rehearse();
    wiretap = (struct wiretap){leave_room_for_one_file, note_name, NULL};
    ck_assert(world_fork(2, -1, meet_without_room));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_bad_message_from_the_host_is_refused_at_once, WIRETAP_SHORT,
                        WIRETAP_DAMAGES);
    tcase_add_loop_test(tests, a_bad_message_from_a_guest_is_refused_at_once, WIRETAP_SHORT,
                        WIRETAP_DAMAGES);
    tcase_add_test(tests, a_rank_without_room_for_a_file_does_not_blame_the_sender);
}
