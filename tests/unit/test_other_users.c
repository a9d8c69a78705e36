/* What a job's rendezvous does about another user's processes. */
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "tests/support/on_standin.h"
#include "tests/support/rehearsal.h"
#include "tests/support/suite.h"

enum { NOBODY = 65534 };

static bool become(uid_t user) {
    return user == geteuid() || (setgroups(0, NULL) == 0 && setresgid(user, user, user) == 0 &&
                                 setresuid(user, user, user) == 0);
}

static bool has_succeeded(pid_t child) {
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool can_change_user(void) {
    if (geteuid() != 0)
        return false;
    const pid_t child = fork();
    if (child == 0)
        _exit(become(NOBODY) ? 0 : 1);
    return has_succeeded(child);
}

static pid_t start_outsider(uid_t user, void (*body)(void)) {
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child > 0)
        return child;
    REQUIRE(become(user), "cannot change the user");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    body();
    _exit(0);
}

/* From a process of its own, since world_fork would reap the outsider too. */
static bool run_beside_outsider(void (*prepare)(void)) {
    const pid_t child = fork();
    if (child == 0)
        _exit(on_standin(RANKS, -1, prepare, sum_once) ? 0 : 1);
    return has_succeeded(child);
}

/* Not through the channel, whose own checks would keep the outsider honest. */
static int open_rendezvous(bool as_holder) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, rendezvous, strlen(rendezvous));
    const socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(rendezvous);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    const int result = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (as_holder)
        REQUIRE(bind(result, generic, length) == 0, "the name is taken");
    while (!as_holder && connect(result, generic, length) != 0)
        lamprey_clock_nap();
    return result;
}

enum { GOT_NOTHING, GOT_DATA, GOT_FILE };

static int await_message_or_end(int socket) {
    char data[64];
    char files[CMSG_SPACE(LAMPREY_MAX_RANKS * sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){data, sizeof data},
                             .msg_iovlen = 1,
                             .msg_control = files,
                             .msg_controllen = sizeof files};
    const ssize_t bytes = recvmsg(socket, &message, 0);
    REQUIRE(bytes >= 0, "cannot receive");
    return message.msg_controllen > 0 ? GOT_FILE : bytes > 0 ? GOT_DATA : GOT_NOTHING;
}

static int ask_for_a_seat(void) {
    const int socket = open_rendezvous(false);
    notes->outsider_is_ready = true;
    return await_message_or_end(socket);
}

static void be_turned_away(void) {
    REQUIRE(ask_for_a_seat() == GOT_NOTHING, "another user was given a seat");
}

static void be_welcomed(void) {
    REQUIRE(ask_for_a_seat() == GOT_FILE, "the same user was given no file");
}

static void let_the_outsider_go_first(void) {
    if (world.rank != HOST)
        await(&notes->outsider_is_ready);
}

START_TEST(another_user_gets_no_seat_and_no_file_and_the_ranks_still_meet) {
    rehearse();
    const pid_t outsider = start_outsider(NOBODY, be_turned_away);
    wiretap.before_bind = let_the_outsider_go_first;
    ck_assert(run_beside_outsider(NULL));
    ck_assert(has_succeeded(outsider));
    ck_assert_int_eq(count_fast_ranks(), RANKS);
}
END_TEST

static void be_impatient(void) {
    setenv("LAMPREY_SETUP_TIMEOUT", "500ms", 1);
}

/* The rank whose seat was taken may go on to wait for a meeting of its own. */
static void be_impatient_as_a_guest(void) {
    if (world.rank != HOST)
        be_impatient();
}

/* So it is the user alone that keeps the outsider out above. */
START_TEST(the_same_user_would_get_a_seat_and_a_file) {
    rehearse();
    const pid_t outsider = start_outsider(geteuid(), be_welcomed);
    wiretap.before_bind = let_the_outsider_go_first;
    ck_assert(run_beside_outsider(be_impatient_as_a_guest));
    ck_assert(has_succeeded(outsider));
    ck_assert_int_eq(count_fast_ranks(), 0);
}
END_TEST

static void hold_the_name_and_listen(void) {
    const int listener = open_rendezvous(true);
    REQUIRE(listen(listener, RANKS) == 0, "cannot listen");
    notes->outsider_is_ready = true;
    for (int rank = 0; rank < RANKS; rank++)
        REQUIRE(await_message_or_end(accept(listener, NULL, NULL)) == GOT_NOTHING,
                "a rank spoke to another user");
}

START_TEST(another_user_who_listens_on_the_name_sends_the_job_to_nccl) {
    rehearse();
    const pid_t outsider = start_outsider(NOBODY, hold_the_name_and_listen);
    await(&notes->outsider_is_ready);
    const int64_t start = lamprey_clock_ms();
    ck_assert(run_beside_outsider(NULL));
    ck_assert_int_lt(lamprey_clock_ms() - start, AT_ONCE_MS);
    ck_assert(has_succeeded(outsider));
    ck_assert_int_eq(count_ranks_that_say("not accelerated: another user holds"), RANKS);
}
END_TEST

static void hold_the_name_in_silence(void) {
    open_rendezvous(true);
    notes->outsider_is_ready = true;
    pause();
}

/* Nothing tells this from a host that is about to listen, so it costs the deadline. */
START_TEST(another_user_who_only_holds_the_name_sends_the_job_to_nccl) {
    rehearse();
    const pid_t outsider = start_outsider(NOBODY, hold_the_name_in_silence);
    await(&notes->outsider_is_ready);
    ck_assert(run_beside_outsider(be_impatient));
    ck_assert_int_eq(kill(outsider, SIGKILL), 0);
    ck_assert_int_eq(count_ranks_that_say("not accelerated: not every rank came"), RANKS);
}
END_TEST

static void confirm_the_skip(int iteration) {
    (void)iteration;
    ck_assert(!can_change_user());
}

/* Check has no skips, but it prints a test's name where TAP looks for one. */
#define add_root_test(tests, test)                                                                 \
    do {                                                                                           \
        static const TTest skip = {#test " # SKIP needs root, to become another user",             \
                                   confirm_the_skip, __FILE__, __LINE__};                          \
        tcase_add_test(tests, can_change_user() ? (test) : &skip);                                 \
    } while (0)

void add_tests(TCase *tests) {
    add_root_test(tests, another_user_gets_no_seat_and_no_file_and_the_ranks_still_meet);
    tcase_add_test(tests, the_same_user_would_get_a_seat_and_a_file);
    add_root_test(tests, another_user_who_listens_on_the_name_sends_the_job_to_nccl);
    add_root_test(tests, another_user_who_only_holds_the_name_sends_the_job_to_nccl);
}
