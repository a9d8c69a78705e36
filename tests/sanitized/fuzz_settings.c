/*
 * The input is one variable. Its first byte picks a row of the table, or leaves the name to the
 * text; its second may stretch the text to about the length of the longest path.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/call.h"
#include "plugin/core/settings.h"
#include "tests/sanitized/fuzz.h"

#define FIELD(name) offsetof(struct lamprey_settings, name)

static struct {
    bool is_listening;
    int lines;
    char text[1024];
} heard;

ssize_t real_write(int file, const void *data, size_t bytes) ORIGINAL_OF(write);
ssize_t overheard_write(int file, const void *data, size_t bytes) WRAPPER_OF(write);
bool is_always_new(const char *topic) WRAPPER_OF(lamprey_report_is_new);

/* Redirecting stderr would swallow the sanitizers' reports too. */
ssize_t overheard_write(int file, const void *data, size_t bytes) {
    if (!heard.is_listening || file != STDERR_FILENO)
        return real_write(file, data, bytes);
    heard.lines++;
    snprintf(heard.text, sizeof heard.text, "%.*s", (int)bytes, (const char *)data);
    return (ssize_t)bytes;
}

/* Or an input's outcome would depend on those before it. */
bool is_always_new(const char *topic) {
    return topic != NULL;
}

static void read_with(char *assignment, struct lamprey_settings *settings) {
    char **const saved = environ;
    char *variables[] = {assignment, NULL};
    environ = variables;
    heard.lines = 0;
    heard.is_listening = true;
    lamprey_settings_read(settings);
    heard.is_listening = false;
    environ = saved;
}

static size_t count_rows(void) {
    size_t rows = 0;
    while (lamprey_setting_table[rows].name != NULL)
        rows++;
    return rows;
}

static const struct lamprey_setting *row_named_in(const char *assignment) {
    const size_t length = strcspn(assignment, "=");
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++)
        if (strlen(row->name) == length && memcmp(row->name, assignment, length) == 0)
            return row;
    return NULL;
}

static size_t bytes_of(const struct lamprey_setting *setting) {
    size_t end = sizeof(struct lamprey_settings);
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++)
        if (row->field > setting->field && row->field < end)
            end = row->field;
    return end - setting->field;
}

static bool has_type_of(const struct lamprey_setting *setting, size_t field) {
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++)
        if (row->field == field)
            return row->type == setting->type;
    return false;
}

/* By type, so that a new setting is held to the range of an old one like it. */
static bool is_in_range(const struct lamprey_setting *row, const char *field) {
    if (bytes_of(row) > sizeof(uint64_t))
        return field[0] != '\0' && strnlen(field, bytes_of(row)) < bytes_of(row);
    uint64_t value = 0;
    memcpy(&value, field, bytes_of(row));
    if (has_type_of(row, FIELD(disable)))
        return value <= 1;
    if (has_type_of(row, FIELD(max_bytes)))
        return value == LAMPREY_AUTO || value <= LAMPREY_LARGEST_MAX_BYTES;
    if (has_type_of(row, FIELD(algorithm)))
        return value == LAMPREY_AUTO || value < LAMPREY_ALGORITHMS;
    if (has_type_of(row, FIELD(setup_timeout_ms)))
        return value >= 1 && value <= UINT64_C(3600) * 1000;
    if (has_type_of(row, FIELD(timeout_ms)))
        return value <= UINT64_C(3600) * 1000;
    if (has_type_of(row, FIELD(max_memory)))
        return value == LAMPREY_AUTO || value <= UINT64_C(1) << 40;
    return true;
}

static void check_complaint(const struct lamprey_setting *row) {
    size_t printable = 0;
    while ((unsigned char)heard.text[printable] >= ' ')
        printable++;
    REQUIRE(heard.lines == 1 && strcmp(heard.text + printable, "\n") == 0 &&
                strstr(heard.text, "ignoring LAMPREY_") != NULL,
            "not one plain line: %s", heard.text);
    REQUIRE(row == NULL || (strstr(heard.text, row->name) != NULL &&
                            strstr(heard.text, row->type->expected) != NULL),
            "it does not say what was expected: %s", heard.text);
}

static void check(char *assignment) {
    static struct lamprey_settings expected;
    static struct lamprey_settings settings;
    read_with(NULL, &expected);
    REQUIRE(heard.lines == 0, "a complaint about nothing: %s", heard.text);
    read_with(assignment, &settings);

    const struct lamprey_setting *row = row_named_in(assignment);
    if (heard.lines > 0) {
        check_complaint(row);
    } else {
        REQUIRE(row != NULL, "an unknown name was passed over in silence");
        const char *field = (const char *)&settings + row->field;
        REQUIRE(is_in_range(row, field), "%s is out of range", row->name);
        memcpy((char *)&expected + row->field, field, bytes_of(row));
    }
    REQUIRE(memcmp((const char *)&settings, (const char *)&expected, sizeof settings) == 0,
            "a setting changed that should not have");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_input input = {data, size};
    const char *name = lamprey_setting_table[fuzz_take_byte(&input) % (count_rows() + 1)].name;
    const int stretch = fuzz_take_byte(&input);
    const int width = stretch >= 0xf0 ? PATH_MAX + stretch - 0xf8 : 0;
    char *text = strndup((const char *)input.data, input.size);
    const int zeros = text != NULL && width > (int)strlen(text) ? width - (int)strlen(text) : 0;
    char *assignment;
    REQUIRE(text != NULL && asprintf(&assignment, "%s%s%.*d%s", name != NULL ? name : "LAMPREY_",
                                     name != NULL ? "=" : "", zeros, 0, text) > 0,
            "out of memory");
    check(assignment);
    free(assignment);
    free(text);
    return 0;
}
