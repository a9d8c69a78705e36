/*
 * The host memory that a team shares. It holds the decisions that must come out the same on every
 * rank however their clocks run: whether the team is on, at which call it takes over, and whether
 * it gives up its scratch. Ranks go by seat, their order of arrival. Lock-free; each seat is used
 * by one thread at a time.
 */
#ifndef LAMPREY_CORE_BOARD_H
#define LAMPREY_CORE_BOARD_H

#include <stdint.h>

#include "plugin/core/ledger.h"

struct lamprey_board;

/* A file that holds an empty board, or -1. */
int lamprey_board_create_file(void);
/* NULL on failure. */
struct lamprey_board *lamprey_board_map(int file);
void lamprey_board_unmap(struct lamprey_board *board);

/* A random number that tells this board from all others. */
uint64_t lamprey_board_token(const struct lamprey_board *board);

struct lamprey_health *lamprey_board_health(struct lamprey_board *board);

/* Logs a call under LAMPREY_CHECK, and fails the team if the ranks' arguments differ. */
void lamprey_board_check_call(struct lamprey_board *board, int seat, int rank, int ranks,
                              struct lamprey_arguments arguments);

/* The team is on once all its seats have voted, unless one vetoed first. Neither can be undone. */
void lamprey_board_vote(struct lamprey_board *board);
bool lamprey_board_is_vetoed(const struct lamprey_board *board);

/* Vetoes with *why unless the team is on. If it is off, *why becomes the first veto's reason. */
bool lamprey_board_settle(struct lamprey_board *board, int seat, int seats,
                          struct lamprey_reason *why);

/* Says that this seat's calls reach us, and which rank the program knows it as. */
void lamprey_board_arrive(struct lamprey_board *board, int seat, int rank);
bool lamprey_board_all_arrived(const struct lamprey_board *board, int seats);
bool lamprey_board_has_arrived(const struct lamprey_board *board, int seat);
/* Valid once the seat has arrived. */
int lamprey_board_rank_of(const struct lamprey_board *board, int seat);

/*
 * Whether the team serves the call with this number. Every seat gets the same answer: a call that
 * any seat asked about before all had arrived is left to NCCL, as is every earlier one.
 */
bool lamprey_board_claim(struct lamprey_board *board, int seats, uint64_t call);

void lamprey_board_set_suspending(struct lamprey_board *board, int seat, bool suspending);
bool lamprey_board_all_suspending(const struct lamprey_board *board, int seats);

#endif
