#include "plugin/core/board.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VETOED = 0x100, SEAT_MASK = 0xff };

struct lamprey_board {
    uint64_t token; /* first, where lamprey_board_create_file writes it */
    /* The number of votes, or VETOED with the seat that vetoed. */
    _Atomic uint32_t verdict;
    /* A bit for each seat that has arrived; above those, the first call not yet delegated. */
    _Atomic uint64_t takeover;
    /* A bit for each seat that is ready to give up its scratch, or has. */
    _Atomic uint32_t suspending;
    int32_t ranks[LAMPREY_MAX_RANKS];
    struct lamprey_reason reasons[LAMPREY_MAX_RANKS];
    struct lamprey_health health;
    struct lamprey_ledger ledger;
};

int lamprey_board_create_file(void) {
    const int file = memfd_create("lamprey-board", MFD_CLOEXEC);
    uint64_t token;
    if (file < 0 || (getrandom(&token, sizeof token, 0) == sizeof token &&
                     write(file, &token, sizeof token) == sizeof token &&
                     ftruncate(file, sizeof(struct lamprey_board)) == 0))
        return file;
    close(file);
    return -1;
}

struct lamprey_board *lamprey_board_map(int file) {
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size != sizeof(struct lamprey_board))
        return NULL;
    void *board =
        mmap(NULL, sizeof(struct lamprey_board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return board == MAP_FAILED ? NULL : board;
}

void lamprey_board_unmap(struct lamprey_board *board) {
    if (board != NULL)
        munmap(board, sizeof *board);
}

uint64_t lamprey_board_token(const struct lamprey_board *board) {
    return board->token;
}

struct lamprey_health *lamprey_board_health(struct lamprey_board *board) {
    return &board->health;
}

void lamprey_board_check_call(struct lamprey_board *board, int seat, int rank, int ranks,
                              struct lamprey_arguments arguments) {
    struct lamprey_account account;
    if (!lamprey_ledger_log(&board->ledger, seat, rank, ranks, arguments, &account))
        lamprey_health_fail(&board->health, seat, LAMPREY_MISUSE, "%s", account.text);
}

void lamprey_board_vote(struct lamprey_board *board) {
    /* Pairs with the swap in lamprey_board_settle: the last vote and a veto cannot both land. */
    uint32_t verdict = atomic_load(&board->verdict);
    while ((verdict & VETOED) == 0 &&
           !atomic_compare_exchange_weak(&board->verdict, &verdict, verdict + 1))
        continue;
}

bool lamprey_board_is_vetoed(const struct lamprey_board *board) {
    /* Pairs with the swap in lamprey_board_settle. */
    return (atomic_load(&board->verdict) & VETOED) != 0;
}

bool lamprey_board_settle(struct lamprey_board *board, int seat, int seats,
                          struct lamprey_reason *why) {
    /* Pairs with the swap below on the seat that vetoed, which publishes its reason. */
    uint32_t verdict = atomic_load(&board->verdict);
    while ((verdict & VETOED) == 0) {
        if (verdict == (uint32_t)seats)
            return true;
        board->reasons[seat] = *why;
        if (atomic_compare_exchange_weak(&board->verdict, &verdict, VETOED | (uint32_t)seat))
            return false;
    }
    const struct lamprey_reason *first = &board->reasons[(verdict & SEAT_MASK) % LAMPREY_MAX_RANKS];
    return lamprey_refuse(why, "%.*s", (int)sizeof first->text - 1, first->text);
}

void lamprey_board_arrive(struct lamprey_board *board, int seat, int rank) {
    board->ranks[seat] = rank;
    /* Publishes the rank to the loads of this word below. */
    atomic_fetch_or(&board->takeover, UINT64_C(1) << seat);
}

static uint64_t arrivals_in(uint64_t takeover) {
    return takeover & ((UINT64_C(1) << LAMPREY_MAX_RANKS) - 1);
}

static bool is_full(uint64_t takeover, int seats) {
    return arrivals_in(takeover) == (UINT64_C(1) << seats) - 1;
}

bool lamprey_board_all_arrived(const struct lamprey_board *board, int seats) {
    /* Pairs with lamprey_board_arrive. */
    return is_full(atomic_load(&board->takeover), seats);
}

bool lamprey_board_has_arrived(const struct lamprey_board *board, int seat) {
    /* Pairs with lamprey_board_arrive. */
    return (atomic_load(&board->takeover) >> seat & 1) != 0;
}

int lamprey_board_rank_of(const struct lamprey_board *board, int seat) {
    return board->ranks[seat];
}

bool lamprey_board_claim(struct lamprey_board *board, int seats, uint64_t call) {
    /* Pairs with lamprey_board_arrive: the last arrival fails every swap, which fixes the mark. */
    uint64_t takeover = atomic_load(&board->takeover);
    while (call >= takeover >> LAMPREY_MAX_RANKS) {
        if (is_full(takeover, seats))
            return true;
        const uint64_t raised = (call + 1) << LAMPREY_MAX_RANKS | arrivals_in(takeover);
        if (atomic_compare_exchange_weak(&board->takeover, &takeover, raised))
            break;
    }
    return false;
}

void lamprey_board_set_suspending(struct lamprey_board *board, int seat, bool suspending) {
    /* Both pair with the load below, from which the callers' barriers keep them apart. */
    if (suspending)
        atomic_fetch_or(&board->suspending, 1U << seat);
    else
        atomic_fetch_and(&board->suspending, ~(1U << seat));
}

bool lamprey_board_all_suspending(const struct lamprey_board *board, int seats) {
    /* Pairs with lamprey_board_set_suspending. */
    return atomic_load(&board->suspending) == (1U << seats) - 1;
}
