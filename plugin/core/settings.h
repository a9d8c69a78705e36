/* The LAMPREY_ variables. One table gives their names, types, defaults and help. */
#ifndef LAMPREY_CORE_SETTINGS_H
#define LAMPREY_CORE_SETTINGS_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "plugin/core/report.h"
#include "plugin/core/text.h"

/* The value of a setting that leaves the choice to us. */
#define LAMPREY_AUTO UINT64_MAX

struct lamprey_settings {
    uint64_t disable;
    uint64_t max_bytes; /* or LAMPREY_AUTO */
    uint64_t algorithm; /* an enum lamprey_algorithm, or LAMPREY_AUTO */
    uint64_t stats;
    uint64_t pcie;
    uint64_t job; /* a hash of the text; 0 for none */
    uint64_t setup_timeout_ms;
    uint64_t timeout_ms; /* 0 for none */
    uint64_t max_memory; /* LAMPREY_AUTO for no cap */
    uint64_t check;
    uint64_t deterministic;
    uint64_t require;
    char next_tuner[PATH_MAX]; /* empty for none, as are the rest */
    char stats_file[PATH_MAX];
    char tuning[PATH_MAX];
    char nccl[PATH_MAX];
};

struct lamprey_setting_type {
    bool (*parse)(const char *text, void *field);
    const char *expected;
};

struct lamprey_setting {
    const char *name;
    const struct lamprey_setting_type *type;
    const char *default_text; /* NULL leaves the field 0 */
    const char *help;
    size_t field;
};

/* Ends with a row whose name is NULL. */
extern const struct lamprey_setting lamprey_setting_table[];

/* The variable's text if that is valid, or else the default's. */
const char *lamprey_setting_in_force(const struct lamprey_setting *row);

/* Why these settings turn Lamprey off, or NULL. */
const char *lamprey_settings_why_off(const struct lamprey_settings *settings);

/* Reads the environment. A bad value or an unknown name is reported once, and changes nothing. */
void lamprey_settings_read(struct lamprey_settings *settings);

#endif
