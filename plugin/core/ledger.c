#include "plugin/core/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "plugin/core/hash.h"

struct record {
    struct lamprey_arguments arguments;
    uint64_t history;
    int rank;
};

/*
 * Every access to an entry pairs with those of the other function. They are sequentially
 * consistent, so the last seat to write a call reads all of its entries.
 */

static void write_entry(struct lamprey_ledger_entry *entry, uint64_t call, struct record record) {
    atomic_store(&entry->call, 0);
    atomic_store(&entry->history, record.history);
    atomic_store(&entry->count, record.arguments.count);
    atomic_store(&entry->place, record.arguments.place);
    atomic_store(&entry->type, record.arguments.type);
    atomic_store(&entry->op, record.arguments.op);
    atomic_store(&entry->rank, record.rank);
    atomic_store(&entry->call, call);
}

static bool read_entry(struct lamprey_ledger_entry *entry, uint64_t call, struct record *record) {
    if (atomic_load(&entry->call) != call)
        return false;
    *record =
        (struct record){{atomic_load(&entry->count), atomic_load(&entry->type) % LAMPREY_TYPES,
                         atomic_load(&entry->op) % (LAMPREY_OPS + 1), atomic_load(&entry->place)},
                        atomic_load(&entry->history),
                        atomic_load(&entry->rank) % LAMPREY_MAX_RANKS};
    return atomic_load(&entry->call) == call;
}

static unsigned ranks_with(const struct record *records, int ranks,
                           struct lamprey_arguments arguments) {
    unsigned found = 0;
    for (const struct record *record = records; record < records + ranks; record++)
        if (record->arguments.count == arguments.count &&
            record->arguments.type == arguments.type && record->arguments.op == arguments.op &&
            record->arguments.place == arguments.place)
            found |= 1U << record->rank;
    return found;
}

static void describe(const struct record *records, int ranks, uint64_t call,
                     struct lamprey_account *account) {
    const bool is_alike = ranks_with(records, ranks, records[0].arguments) + 1 == 1U << ranks;
    snprintf(account->text, sizeof account->text, "the ranks disagree %s all-reduce %" PRIu64,
             is_alike ? "somewhere before" : "in", call);
    for (int rank = 0; !is_alike && rank < ranks; rank++) {
        for (const struct record *record = records; record < records + ranks; record++) {
            const struct lamprey_arguments arguments = record->arguments;
            const unsigned alike = ranks_with(records, ranks, arguments);
            if (record->rank != rank || alike % (1U << rank) != 0)
                continue;
            char place[24] = "";
            if (arguments.place != 0)
                snprintf(place, sizeof place, " at offset %" PRIu32, arguments.place - 1);
            const size_t length = strlen(account->text);
            snprintf(account->text + length, sizeof account->text - length,
                     "%s %s: %s of %" PRIu64 " %s%s", rank == 0 ? ":" : ";",
                     lamprey_report_ranks(alike).text, lamprey_op_names[arguments.op],
                     arguments.count, lamprey_types[arguments.type].name, place);
        }
    }
}

bool lamprey_ledger_log(struct lamprey_ledger *ledger, int seat, int rank, int ranks,
                        struct lamprey_arguments arguments, struct lamprey_account *account) {
    const uint64_t call = ++ledger->calls[seat];
    const uint64_t kind =
        (uint64_t)arguments.place << 32 | (arguments.type * (LAMPREY_OPS + 1) + arguments.op);
    const uint64_t history =
        lamprey_hash_word(lamprey_hash_word(ledger->histories[seat], arguments.count), kind);
    ledger->histories[seat] = history;
    struct lamprey_ledger_entry *entries = ledger->entries[call % LAMPREY_LEDGER_CALLS];
    write_entry(&entries[seat], call, (struct record){arguments, history, rank});

    struct record records[LAMPREY_MAX_RANKS] = {0};
    bool agree = true;
    for (int other = 0; other < ranks; other++) {
        if (!read_entry(&entries[other], call, &records[other]))
            return true;
        agree &= records[other].history == history;
    }
    if (!agree)
        describe(records, ranks, call, account);
    return agree;
}
