#include "tools/measure/launch.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/core/hash.h"
#include "plugin/core/meeting.h"
#include "tools/command/complain.h"
#include "tools/measure/contest.h"
#include "tools/measure/mps.h"
#include "tools/measure/progress.h"
#include "tools/support/gpu.h"
#include "tools/support/require.h"
#include "tools/support/world_fork.h"

enum { MEETING_MS = 60000 };

/* What this process and its children tell each other. */
static struct board {
    int gpus;
    struct lamprey_reason why_none;
    const struct options *options;
    enum contender contender;
    struct trial trial;
} * board;

static volatile sig_atomic_t is_interrupted;

static void note_signal(int number) {
    (void)number;
    is_interrupted = true;
}

static void count_gpus(void) {
    board->gpus = gpu_start(&board->why_none);
}

static void run_rank(void) {
    static struct trial unreported;
    contest_run(board->options, board->contender, world.rank == 0 ? &board->trial : &unreported);
}

static uint64_t number_in(const char *variable, uint64_t fallback) {
    const char *text = getenv(variable);
    if (text != NULL)
        lamprey_text_number(text, 0, INT32_MAX, &fallback);
    return fallback;
}

/* Any seat's file will do, as long as all take the same one. */
static int share_world_file(int ranks) {
    const char *job = getenv("PMIX_NAMESPACE");
    const uint64_t key = job != NULL ? lamprey_hash(LAMPREY_HASH_SEED, job, strlen(job))
                                     : lamprey_hash_word(LAMPREY_HASH_SEED, (uint64_t)getppid());
    struct lamprey_meeting meeting;
    struct lamprey_reason why;
    int files[LAMPREY_MAX_RANKS];
    if (!lamprey_meeting_open(key, ranks, MEETING_MS, &meeting, &why) ||
        !lamprey_meeting_conclude(
            &meeting, lamprey_meeting_gather_files(&meeting, world_create_file(), files, &why),
            &why))
        complain(EXIT_FAILURE, "mpirun's ranks could not meet: %s", why.text);
    return files[0];
}

static void join_mpirun(struct launcher *launcher, uint64_t ranks) {
    const struct list *wanted = &launcher->options->ranks;
    if (ranks < 2 || ranks > LAMPREY_MAX_RANKS ||
        number_in("OMPI_COMM_WORLD_LOCAL_SIZE", ranks) != ranks)
        complain(EXIT_USAGE, "mpirun must start 2 to %d ranks, all on one node", LAMPREY_MAX_RANKS);
    if (wanted->count > 1 || (wanted->count == 1 && wanted->items[0] != ranks))
        complain(EXIT_USAGE, "--ranks differs from the %d that mpirun started", (int)ranks);
    launcher->is_under_mpirun = true;
    launcher->ranks = (struct list){1, {ranks}};
    launcher->own_rank = (int)number_in("OMPI_COMM_WORLD_RANK", 0);
    launcher->world_file = share_world_file((int)ranks);
}

struct launcher launcher_open(const struct options *options) {
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(board != MAP_FAILED, "out of memory");
    board->options = options;
    if (!world_fork(1, -1, count_gpus) || board->gpus == 0)
        complain(EXIT_FAILURE, "no GPU: %s", board->why_none.text);

    struct launcher launcher = {.options = options, .ranks = options->ranks, .gpus = board->gpus};
    const uint64_t mpirun_ranks = number_in("OMPI_COMM_WORLD_SIZE", 0);
    if (mpirun_ranks != 0)
        join_mpirun(&launcher, mpirun_ranks);
    else if (launcher.ranks.count == 0 && launcher.gpus > 1)
        launcher.ranks = (struct list){1, {lamprey_smaller(launcher.gpus, LAMPREY_MAX_RANKS)}};
    else if (launcher.ranks.count == 0)
        launcher.ranks = (struct list){3, {2, 4, 8}};

    /* Without SA_RESTART, so that the wait for the ranks ends and MPS is stopped. */
    const struct sigaction action = {.sa_handler = note_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return launcher;
}

static bool is_entered(const struct options *options, enum contender contender) {
    if (options->command == COMMAND_TUNE)
        return contender == STOCK_NCCL || (contender >= FORCED && contender < DIRECT_CALL);
    return contender == LAMPREY ||
           ((contender < LAMPREY || contender == DIRECT_CALL) &&
            options->command == COMMAND_BENCH && options_time_calls(options));
}

static bool run_contender(const struct launcher *launcher, int ranks) {
    const struct world_share share = {launcher->world_file, ranks, launcher->own_rank, 1, -1};
    progress_note(&board->trial, ranks, board->contender, "starting");
    const bool passed =
        !is_interrupted && (launcher->is_under_mpirun ? world_fork_share(&share, run_rank)
                                                      : world_fork(ranks, -1, run_rank));
    /* For a run that has stalled, this is the only clue in a log. */
    if (!passed && is_interrupted && launcher->own_rank == 0)
        lamprey_report("interrupted at %s", board->trial.step);
    return passed;
}

bool launcher_run(const struct launcher *launcher, int ranks, struct trial *trial) {
    board->trial = (struct trial){0};
    if (!launcher->is_under_mpirun && ranks > launcher->gpus)
        mps_start();
    bool passed = true;
    for (board->contender = 0; passed && board->contender < CONTENDERS; board->contender++)
        if (is_entered(launcher->options, board->contender))
            passed = run_contender(launcher, ranks);
    mps_stop();
    *trial = board->trial;
    return passed;
}
