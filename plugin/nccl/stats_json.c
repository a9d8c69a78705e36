#include "plugin/nccl/stats_json.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "config.h"
#include "plugin/core/json.h"

static void write_row(FILE *file, const struct lamprey_counts *counts, unsigned cell,
                      uint64_t calls) {
    const enum lamprey_path path = cell / LAMPREY_SIZE_CLASSES;
    const uint64_t top = lamprey_size_class_top(cell % LAMPREY_SIZE_CLASSES);
    fprintf(file, "{\"%s\": \"%s\", \"up_to_bytes\": ",
            lamprey_path_is_fast(path) ? "algorithm" : "reason", lamprey_path_name(path));
    if (top != 0)
        fprintf(file, "%" PRIu64, top);
    else
        fputs("null", file);
    fprintf(file, ", \"calls\": %" PRIu64 ", \"replayed\": %" PRIu64 ", \"captured\": %" PRIu64 "}",
            calls, counts->replayed[cell], counts->captured[cell]);
}

static void write_counts(FILE *file, const struct lamprey_counts *counts) {
    /* A capture runs nothing. */
    uint64_t calls[LAMPREY_TALLY_CELLS];
    for (unsigned cell = 0; cell < LAMPREY_TALLY_CELLS; cell++)
        calls[cell] = counts->issued[cell] - counts->captured[cell] + counts->replayed[cell];
    fprintf(file, "\"fast\": %" PRIu64 ", \"delegated\": %" PRIu64 ", \"rows\": [",
            lamprey_summary_total(calls, true), lamprey_summary_total(calls, false));
    int rows = 0;
    for (unsigned cell = 0; cell < LAMPREY_TALLY_CELLS; cell++) {
        if (counts->issued[cell] == 0)
            continue;
        fputs(rows++ > 0 ? ",\n    " : "\n    ", file);
        write_row(file, counts, cell, calls[cell]);
    }
    fputc(']', file);
}

static void write_communicator(FILE *file, const struct lamprey_summary *summary) {
    fprintf(file, "\n  {\"id\": \"%016" PRIx64 "\", \"rank\": ", summary->id);
    if (summary->rank >= 0)
        fprintf(file, "%d", summary->rank);
    else
        fputs("null", file);
    fprintf(file, ", \"ranks\": %d, \"ended\": %s, \"counts_replays\": %s, \"not_accelerated\": ",
            summary->ranks, summary->has_ended ? "true" : "false",
            summary->counts_replays ? "true" : "false");
    lamprey_json_string(file, summary->why_none.text[0] != '\0' ? summary->why_none.text : NULL);
    fprintf(file, ",\n   \"max_bytes\": %zu, \"limits\": {",
            lamprey_limits_largest(&summary->limits));
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        fprintf(file, "%s\"%s\": %" PRIu64, algorithm > 0 ? ", " : "",
                lamprey_algorithms[algorithm].name, summary->limits.bytes[algorithm]);
    fputs("},\n   ", file);
    write_counts(file, &summary->counts);
    fputc('}', file);
}

void lamprey_stats_json(FILE *file, const struct lamprey_process_stats *stats) {
    struct lamprey_counts total = stats->of_left_out;
    const struct lamprey_stats_entry *entry;
    for (entry = stats->entries; entry != NULL; entry = entry->next)
        lamprey_summary_add(&total, &entry->summary.counts);

    fputs("{\"lamprey\": \"" PACKAGE_VERSION "\", \"host\": ", file);
    lamprey_json_string(file, stats->host);
    fprintf(file, ", \"pid\": %d, \"time\": %lld,\n ", (int)getpid(), (long long)time(NULL));
    write_counts(file, &total);
    fprintf(file, ",\n \"communicators_left_out\": %zu, \"communicators\": [", stats->left_out);
    for (entry = stats->entries; entry != NULL; entry = entry->next) {
        write_communicator(file, &entry->summary);
        fputs(entry->next != NULL ? "," : "", file);
    }
    fputs("]}\n", file);
}
