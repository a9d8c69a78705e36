/*
 * The part of the board in which ranks log their arguments under LAMPREY_CHECK. Nobody waits:
 * whoever logs a call last compares it. Lock-free; each seat is used by one thread at a time.
 */
#ifndef LAMPREY_CORE_LEDGER_H
#define LAMPREY_CORE_LEDGER_H

#include "plugin/core/call.h"
#include "plugin/core/health.h"

/* A rank that runs further ahead overwrites calls, and only their hash is left to compare. */
enum { LAMPREY_LEDGER_CALLS = 16384 };

struct lamprey_arguments {
    uint64_t count;
    enum lamprey_type type;
    enum lamprey_op op; /* LAMPREY_OPS for any that the program has made */
    uint32_t place;     /* one more than a zero-copy call's offset; 0 for other calls */
};

/* Its pages take no memory until they are used. */
struct lamprey_ledger {
    uint64_t calls[LAMPREY_MAX_RANKS];     /* how many each seat has logged */
    uint64_t histories[LAMPREY_MAX_RANKS]; /* a hash of all of them */
    struct lamprey_ledger_entry {
        _Atomic uint64_t call; /* from 1; 0 while the rest changes */
        _Atomic uint64_t history;
        _Atomic uint64_t count;
        _Atomic uint32_t place;
        _Atomic uint16_t type;
        _Atomic uint16_t op;
        _Atomic uint16_t rank;
    } entries[LAMPREY_LEDGER_CALLS][LAMPREY_MAX_RANKS];
};

/* Logs the seat's next call. False, with each rank's arguments in *account, if they differ. */
bool lamprey_ledger_log(struct lamprey_ledger *ledger, int seat, int rank, int ranks,
                        struct lamprey_arguments arguments, struct lamprey_account *account);

#endif
