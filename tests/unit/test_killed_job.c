/* What a killed job leaves. Once one rank has been killed, world_fork kills the others. */
#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "tests/support/later_nccl.h"
#include "tests/support/on_standin.h"
#include "tests/support/rehearsal.h"
#include "tests/support/suite.h"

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

static char temporary_folder[] = "test_killed_job.XXXXXX";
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

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_killed_job_leaves_nothing_behind);
}
