#include "plugin/core/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "plugin/core/call.h"

bool lamprey_text_word(const char *text, const struct lamprey_word *words, uint64_t *value) {
    for (; words->text != NULL; words++) {
        if (strcasecmp(text, words->text) == 0) {
            *value = words->value;
            return true;
        }
    }
    return false;
}

bool lamprey_text_quantity(const char *text, const struct lamprey_word *units, uint64_t least,
                           uint64_t most, uint64_t *value) {
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *rest;
    errno = 0;
    const uint64_t number = strtoull(text, &rest, 10);
    uint64_t unit;
    if (errno != 0 || !lamprey_text_word(rest + strspn(rest, " "), units, &unit) ||
        number > most / unit || number * unit < least)
        return false;
    *value = number * unit;
    return true;
}

bool lamprey_text_number(const char *text, uint64_t least, uint64_t most, uint64_t *value) {
    static const struct lamprey_word no_unit[] = {{"", 1}, {NULL, 0}};
    return lamprey_text_quantity(text, no_unit, least, most, value);
}

bool lamprey_text_bytes(const char *text, uint64_t most, uint64_t *value) {
    static const struct lamprey_word units[] = {{"", 1},         {"B", 1},         {"K", 1 << 10},
                                                {"KB", 1 << 10}, {"KiB", 1 << 10}, {"M", 1 << 20},
                                                {"MB", 1 << 20}, {"MiB", 1 << 20}, {"G", 1 << 30},
                                                {"GB", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0}};
    return lamprey_text_quantity(text, units, 0, most, value);
}

bool lamprey_text_size(const char *text, uint64_t *value) {
    return lamprey_text_bytes(text, LAMPREY_LARGEST_MAX_BYTES, value);
}

bool lamprey_text_algorithm(const char *text, uint64_t *value) {
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        if (strcasecmp(text, lamprey_algorithms[algorithm].name) == 0) {
            *value = (uint64_t)algorithm;
            return true;
        }
    }
    return false;
}

struct lamprey_label lamprey_text_of_size(uint64_t bytes) {
    static const char *const units[] = {"", "K", "M"};
    int unit = 0;
    for (; unit < 2 && bytes != 0 && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    struct lamprey_label label;
    snprintf(label.text, sizeof label.text, "%" PRIu64 "%s", bytes, units[unit]);
    return label;
}
