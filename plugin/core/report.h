/* Reasons for staying on NCCL, and lines for the user's stderr. Safe from any thread. */
#ifndef LAMPREY_CORE_REPORT_H
#define LAMPREY_CORE_REPORT_H

#include <stdbool.h>

#define LAMPREY_PRINTF(format_index)                                                               \
    __attribute__((format(printf, format_index, (format_index) + 1)))

struct lamprey_reason {
    char text[256];
};

/* Sets the reason and returns false, for `return lamprey_refuse(why, ...)`. */
bool lamprey_refuse(struct lamprey_reason *why, const char *format, ...) LAMPREY_PRINTF(2);

/* Writes "lamprey: ", the text and a newline in one piece, so that ranks do not interleave. */
void lamprey_report(const char *format, ...) LAMPREY_PRINTF(1);

struct lamprey_ranks_text {
    char text[32];
};

/* "rank 2" or "ranks 0, 3", from a bit for each of ranks 0 to 7. */
struct lamprey_ranks_text lamprey_report_ranks(unsigned ranks);

/* True the first time that this process asks about `topic`. */
bool lamprey_report_is_new(const char *topic);

#endif
