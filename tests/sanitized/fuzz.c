#include "tests/sanitized/fuzz.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* New files take the lowest free numbers, so a leak shows among these. */
enum { WATCHED_FILES = 128 };

void fail_at(const char *file, int line, const char *format, ...) {
    fprintf(stderr, "%s:%d: ", file, line);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

uint8_t fuzz_take_byte(struct fuzz_input *input) {
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

int fuzz_count_open_files(void) {
    struct pollfd files[WATCHED_FILES];
    for (int file = 0; file < WATCHED_FILES; file++)
        files[file] = (struct pollfd){.fd = file};
    REQUIRE(poll(files, WATCHED_FILES, 0) >= 0, "cannot poll");
    int open = 0;
    for (int file = 0; file < WATCHED_FILES; file++)
        open += (files[file].revents & POLLNVAL) == 0;
    return open;
}

struct lamprey_reason fuzz_unset_reason(void) {
    struct lamprey_reason why;
    memset(why.text, '?', sizeof why.text);
    return why;
}

void fuzz_require_reason(const struct lamprey_reason *why) {
    const size_t length = strnlen(why->text, sizeof why->text);
    REQUIRE(length > 0 && length < sizeof why->text, "a refusal has no reason");
}
