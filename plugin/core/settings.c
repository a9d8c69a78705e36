#include "plugin/core/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/hash.h"

#define PREFIX "LAMPREY_"

static const struct lamprey_word automatic[] = {{"auto", LAMPREY_AUTO}, {NULL, 0}};

static bool parse_switch(const char *text, void *value) {
    static const struct lamprey_word words[] = {{"1", 1},   {"true", 1}, {"on", 1},
                                                {"yes", 1}, {"0", 0},    {"false", 0},
                                                {"off", 0}, {"no", 0},   {NULL, 0}};
    return lamprey_text_word(text, words, value);
}

static bool parse_size(const char *text, void *value) {
    return lamprey_text_word(text, automatic, value) || lamprey_text_size(text, value);
}

static bool parse_duration(const char *text, void *value) {
    static const struct lamprey_word units[] = {{"", 1000}, {"s", 1000}, {"ms", 1}, {NULL, 0}};
    return lamprey_text_quantity(text, units, 1, UINT64_C(3600) * 1000, value);
}

static bool parse_timeout(const char *text, void *value) {
    static const struct lamprey_word never[] = {{"off", 0}, {"0", 0}, {NULL, 0}};
    return lamprey_text_word(text, never, value) || parse_duration(text, value);
}

static bool parse_cap(const char *text, void *value) {
    static const struct lamprey_word none[] = {{"off", LAMPREY_AUTO}, {NULL, 0}};
    return lamprey_text_word(text, none, value) ||
           lamprey_text_bytes(text, UINT64_C(1) << 40, value);
}

static bool parse_algorithm(const char *text, void *value) {
    return lamprey_text_word(text, automatic, value) || lamprey_text_algorithm(text, value);
}

static bool parse_key(const char *text, void *value) {
    if (text[0] == '\0')
        return false;
    *(uint64_t *)value = lamprey_hash(LAMPREY_HASH_SEED, text, strlen(text));
    return true;
}

static bool parse_name(const char *text, void *value) {
    const size_t length = strlen(text);
    if (length == 0 || length >= PATH_MAX)
        return false;
    memcpy(value, text, length + 1);
    return true;
}

static const struct lamprey_setting_type switch_type = {parse_switch, "1 or 0"};
static const struct lamprey_setting_type size_type = {parse_size,
                                                      "auto, or " LAMPREY_EXPECTED_SIZE};
static const struct lamprey_setting_type duration_type = {
    parse_duration, "a time from 1ms to 3600s such as 5s or 500ms"};
static const struct lamprey_setting_type timeout_type = {
    parse_timeout, "off, or a time from 1ms to 3600s such as 60s"};
static const struct lamprey_setting_type cap_type = {parse_cap,
                                                     "off, or a size up to 1024G such as 128M"};
static const struct lamprey_setting_type algorithm_type = {
    parse_algorithm,
    "auto, lamport-one-shot, lamport-two-shot, barrier-one-shot or barrier-two-shot"};
static const struct lamprey_setting_type key_type = {parse_key, "some text"};
static const struct lamprey_setting_type library_type = {parse_name, "a library's name or path"};
static const struct lamprey_setting_type file_type = {parse_name, "a file's path"};

#define FIELD(name) offsetof(struct lamprey_settings, name)

const struct lamprey_setting lamprey_setting_table[] = {
    {PREFIX "DISABLE", &switch_type, "0", "Leave every call to NCCL.", FIELD(disable)},
    {PREFIX "MAX_BYTES", &size_type, "auto", "The largest all-reduce to accelerate.",
     FIELD(max_bytes)},
    {PREFIX "ALGO", &algorithm_type, "auto", "Use one algorithm at every accelerated size.",
     FIELD(algorithm)},
    {PREFIX "TUNING", &file_type, NULL, "A file of limits from lamprey tune.", FIELD(tuning)},
    {PREFIX "STATS", &switch_type, "0", "Print each communicator's call counts on stderr.",
     FIELD(stats)},
    {PREFIX "STATS_FILE", &file_type, NULL, "Keep each process's call counts in a JSON file.",
     FIELD(stats_file)},
    {PREFIX "PCIE", &switch_type, "0", "Accelerate GPUs that reach each other over PCIe.",
     FIELD(pcie)},
    {PREFIX "JOB", &key_type, NULL, "Text that all ranks of this job share, and no other job.",
     FIELD(job)},
    {PREFIX "SETUP_TIMEOUT", &duration_type, "5s",
     "How long each step of set-up waits for the other ranks.", FIELD(setup_timeout_ms)},
    {PREFIX "TIMEOUT", &timeout_type, "off",
     "Fail the communicator when a call has waited this long for a rank.", FIELD(timeout_ms)},
    {PREFIX "CHECK", &switch_type, "0",
     "Fail the communicator when ranks differ in a call's count, type or op.", FIELD(check)},
    {PREFIX "DETERMINISTIC", &switch_type, "0", "Take all-reduces of every size, in pieces.",
     FIELD(deterministic)},
    {PREFIX "REQUIRE", &switch_type, "0",
     "Refuse all-reduces on a single-node communicator that is not accelerated.", FIELD(require)},
    {PREFIX "MAX_MEMORY", &cap_type, "off",
     "The most GPU memory for a process's communicators together.", FIELD(max_memory)},
    {PREFIX "NEXT_TUNER", &library_type, NULL, "The tuner for the calls that NCCL runs.",
     FIELD(next_tuner)},
    {PREFIX "NCCL", &library_type, NULL, "The real NCCL behind Lamprey's libnccl.so.2.",
     FIELD(nccl)},
    {NULL, NULL, NULL, NULL, 0},
};

static void *field_of(struct lamprey_settings *settings, const struct lamprey_setting *row) {
    return (char *)settings + row->field;
}

/* Values from files of variables often carry spaces or a carriage return. */
static bool parse_trimmed(const struct lamprey_setting *row, const char *text, void *value) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    char *trimmed = strndup(text, length);
    const bool parsed = row->type->parse(trimmed != NULL ? trimmed : text, value);
    free(trimmed);
    return parsed;
}

const char *lamprey_setting_in_force(const struct lamprey_setting *row) {
    struct lamprey_settings unused;
    const char *text = getenv(row->name);
    return text != NULL && parse_trimmed(row, text, field_of(&unused, row)) ? text
                                                                            : row->default_text;
}

static void apply(struct lamprey_settings *settings, const char *assignment) {
    const int name_length = (int)strcspn(assignment, "=");
    const char *text = assignment + name_length + (assignment[name_length] == '=');
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++) {
        if (strncmp(row->name, assignment, name_length) != 0 || row->name[name_length] != '\0')
            continue;
        if (!parse_trimmed(row, text, field_of(settings, row)) && lamprey_report_is_new(assignment))
            lamprey_report("ignoring %s=\"%.100s\": expected %s", row->name, text,
                           row->type->expected);
        return;
    }
    if (lamprey_report_is_new(assignment))
        lamprey_report("ignoring %.*s: there is no such setting", name_length, assignment);
}

const char *lamprey_settings_why_off(const struct lamprey_settings *settings) {
    if (settings->disable)
        return "LAMPREY_DISABLE is set";
    return settings->max_bytes == 0 ? "LAMPREY_MAX_BYTES is 0" : NULL;
}

void lamprey_settings_read(struct lamprey_settings *settings) {
    *settings = (struct lamprey_settings){0};
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++)
        if (row->default_text != NULL)
            row->type->parse(row->default_text, field_of(settings, row));
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++)
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            apply(settings, *entry);
}
