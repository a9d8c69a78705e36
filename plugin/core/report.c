#include "plugin/core/report.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernels/args.h"
#include "plugin/core/hash.h"

enum { LINE_BYTES = 512, REMEMBERED_TOPICS = 64 };

bool lamprey_refuse(struct lamprey_reason *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return false;
}

void lamprey_report(const char *format, ...) {
    char line[LINE_BYTES] = "lamprey: ";
    const size_t prefix = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
    va_end(arguments);

    /* The text can quote a user's setting, which must not break the line or steer the terminal. */
    size_t length = 0;
    for (; line[length] != '\0'; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR)
        continue;
}

struct lamprey_ranks_text lamprey_report_ranks(unsigned ranks) {
    struct lamprey_ranks_text list = {""};
    const char *lead = (ranks & (ranks - 1)) != 0 ? "ranks " : "rank ";
    for (int rank = 0; rank < LAMPREY_MAX_RANKS; rank++) {
        const size_t length = strlen(list.text);
        if ((ranks >> rank & 1) != 0)
            snprintf(list.text + length, sizeof list.text - length, "%s%d",
                     length == 0 ? lead : ", ", rank);
    }
    return list;
}

bool lamprey_report_is_new(const char *topic) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t topics[REMEMBERED_TOPICS];
    static size_t reported;

    const uint64_t hash = lamprey_hash(LAMPREY_HASH_SEED, topic, strlen(topic));
    bool is_new = true;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < REMEMBERED_TOPICS; i++)
        is_new &= topics[i] != hash;
    if (is_new)
        topics[reported++ % REMEMBERED_TOPICS] = hash;
    pthread_mutex_unlock(&lock);
    return is_new;
}
