/* What a job's rendezvous does about other users and bad messages, and what a killed job leaves. */
#include <dirent.h>
#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "plugin/core/clock.h"
#include "plugin/core/meeting.h"
#include "tests/sanitized/wiretap.h"
#include "tests/scenarios/job.h"
#include "tests/support/later_nccl.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/world_fork.h"

enum { RANKS = 3, HOST = 0, GUEST = 1, NOBODY = 65534, MOST_NAMES = 16 };

/* Half of the deadline that on_standin sets. */
enum { AT_ONCE_MS = 30000 };

/* What the test, its ranks and its outsider tell each other about one job. */
static struct notes {
    _Atomic bool has_host;
    _Atomic bool outsider_is_ready;
    _Atomic bool was_killed;
    _Atomic int name_count;
    char names[MOST_NAMES][sizeof(struct sockaddr_un)];
    int messages_sent[RANKS];
    struct stats stats[RANKS];
} * notes;

static char rendezvous[sizeof notes->names[0]];

static void await(const _Atomic bool *flag) {
    while (!*flag)
        lamprey_clock_nap();
}

static void let_the_host_go_first(void) {
    if (world.rank != HOST)
        await(&notes->has_host);
}

static void note_name(const char *name) {
    const int index = notes->name_count++;
    REQUIRE(index < MOST_NAMES, "too many names");
    snprintf(notes->names[index], sizeof notes->names[index], "%s", name);
    notes->has_host = true;
}

static enum wiretap_damage count_message(void) {
    notes->messages_sent[world.rank]++;
    return WIRETAP_INTACT;
}

static void sum_once(void) {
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

static int count_fast_ranks(void) {
    int fast = 0;
    for (int rank = 0; rank < RANKS; rank++)
        fast += notes->stats[rank].fast == 1;
    return fast;
}

static int count_ranks_that_say(const char *reason) {
    int count = 0;
    for (int rank = 0; rank < RANKS; rank++)
        count += strstr(notes->stats[rank].line, reason) != NULL;
    return count;
}

static void clear_notes(void) {
    memset(notes, 0, sizeof *notes);
}

/* Runs an undisturbed job. The test's later jobs, and nobody else's, meet under the same name. */
static struct notes rehearse(void) {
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

/* Other users */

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

/* Bad messages */

static struct mishap {
    int sender;
    int message;
    enum wiretap_damage damage;
} mishap;

static bool is_the_message_of_the_mishap(void) {
    return notes->messages_sent[world.rank]++ == mishap.message && world.rank == mishap.sender;
}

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

/* Killed jobs. Once one rank has been killed, world_fork does the same to the others. */

static void die(void) {
    notes->was_killed = true;
    raise(SIGKILL);
}

static void die_with_the_name(const char *name) {
    note_name(name);
    die();
}

static enum wiretap_damage die_before_one_message(void) {
    if (is_the_message_of_the_mishap())
        die();
    return WIRETAP_INTACT;
}

static void die_in_use(void) {
    struct job job = job_open();
    job_warm_up(&job);
    world_barrier();
    die();
}

static void die_suspended(void) {
    struct job job = job_open();
    job_warm_up(&job);
    MUST(ncclCommSuspend(job.comm, NCCL_SUSPEND_MEM));
    world_barrier();
    REQUIRE(notes->name_count > RANKS, "the ranks have no mailboxes");
    die();
}

static char temporary_folder[] = "test_trust.XXXXXX";
static bool has_own_shm;

static void isolate(void) {
    char path[PATH_MAX];
    ck_assert(mkdtemp(temporary_folder) != NULL && realpath(temporary_folder, path) != NULL);
    setenv("TMPDIR", path, 1);
    has_own_shm = unshare(CLONE_NEWNS) == 0 &&
                  mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                  mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL) == 0;
    /* Whatever outlives a rank becomes our child. */
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
}

/* Where other programs use the folder too, only its name can say whose a file is. */
static int is_ours_in_shm(const struct dirent *entry) {
    if (has_own_shm)
        return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    return strcasestr(entry->d_name, "lamprey") != NULL && strstr(entry->d_name, "standin") == NULL;
}

static void check_remains(void (*doomed_job)(void)) {
    clear_notes();
    ck_assert(!on_standin(RANKS, -1, NULL, doomed_job) && notes->was_killed);
    ck_assert_msg(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD, "a process is left");

    wiretap = (struct wiretap){0};
    ck_assert_int_gt(notes->name_count, 0);
    for (int i = 0; i < notes->name_count; i++) {
        const int listener = lamprey_channel_listen(notes->names[i]);
        ck_assert_msg(listener >= 0, "%s is still taken", notes->names[i]);
        close(listener);
    }
    struct dirent **files;
    const int file_count = scandir("/dev/shm", &files, is_ours_in_shm, NULL);
    ck_assert_msg(file_count == 0, "/dev/shm holds %s", file_count > 0 ? files[0]->d_name : "?");
    free(files);
}

START_TEST(a_killed_job_leaves_nothing_behind) {
    isolate();
    const int messages = rehearse().messages_sent[HOST];
    wiretap.after_bind = die_with_the_name;
    check_remains(sum_once);
    for (int message = 0; message < messages; message++) {
        mishap = (struct mishap){.sender = HOST, .message = message};
        wiretap = (struct wiretap){let_the_host_go_first, note_name, die_before_one_message};
        check_remains(sum_once);
    }
    wiretap.after_bind = note_name;
    check_remains(die_in_use);
    wiretap.after_bind = note_name;
    check_remains(die_suspended);
    ck_assert_msg(rmdir(temporary_folder) == 0, "a file is left in %s", temporary_folder);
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
    tcase_add_loop_test(tests, a_bad_message_from_the_host_is_refused_at_once, WIRETAP_SHORT,
                        WIRETAP_DAMAGES);
    tcase_add_loop_test(tests, a_bad_message_from_a_guest_is_refused_at_once, WIRETAP_SHORT,
                        WIRETAP_DAMAGES);
    tcase_add_test(tests, a_rank_without_room_for_a_file_does_not_blame_the_sender);
    tcase_add_test(tests, a_killed_job_leaves_nothing_behind);
}
