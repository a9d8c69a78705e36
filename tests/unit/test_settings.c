#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/core/call.h"
#include "plugin/core/settings.h"
#include "plugin/nccl/environment.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

#define FIELD(name) offsetof(struct lamprey_settings, name)

static const struct accepted {
    const char *name;
    const char *text;
    size_t field;
    uint64_t value;
} accepted[] = {
    {"LAMPREY_DISABLE", "1", FIELD(disable), 1},
    {"LAMPREY_DISABLE", "off", FIELD(disable), 0},
    {"LAMPREY_STATS", "TRUE", FIELD(stats), 1},
    {"LAMPREY_PCIE", " on\r", FIELD(pcie), 1},
    {"LAMPREY_MAX_BYTES", "0", FIELD(max_bytes), 0},
    {"LAMPREY_MAX_BYTES", "010", FIELD(max_bytes), 10},
    {"LAMPREY_MAX_BYTES", "512K", FIELD(max_bytes), 524288},
    {"LAMPREY_MAX_BYTES", "512 KiB", FIELD(max_bytes), 524288},
    {"LAMPREY_MAX_BYTES", "1m", FIELD(max_bytes), 1048576},
    {"LAMPREY_MAX_BYTES", "64M", FIELD(max_bytes), 67108864},
    {"LAMPREY_ALGO", "lamport-one-shot", FIELD(algorithm), LAMPREY_LAMPORT_ONE_SHOT},
    {"LAMPREY_ALGO", "barrier-one-shot", FIELD(algorithm), LAMPREY_BARRIER_ONE_SHOT},
    {"LAMPREY_ALGO", "Barrier-Two-Shot", FIELD(algorithm), LAMPREY_BARRIER_TWO_SHOT},
    {"LAMPREY_SETUP_TIMEOUT", "30", FIELD(setup_timeout_ms), 30000},
    {"LAMPREY_SETUP_TIMEOUT", "250ms", FIELD(setup_timeout_ms), 250},
    {"LAMPREY_TIMEOUT", "90", FIELD(timeout_ms), 90000},
    {"LAMPREY_TIMEOUT", "Off", FIELD(timeout_ms), 0},
    {"LAMPREY_MAX_MEMORY", "2 GiB", FIELD(max_memory), UINT64_C(2) << 30},
    {"LAMPREY_MAX_MEMORY", "off", FIELD(max_memory), LAMPREY_AUTO},
};

static const struct rejected {
    const char *name;
    const char *text;
    const char *message;
} rejected[] = {
    {"LAMPREY_MAX_BYTES", "4G", "ignoring LAMPREY_MAX_BYTES=\"4G\": expected auto, or a size"},
    {"LAMPREY_MAX_BYTES", "-1", "=\"-1\": expected"},
    {"LAMPREY_MAX_BYTES", "abc", "=\"abc\": expected"},
    {"LAMPREY_MAX_BYTES", "", "=\"\": expected"},
    {"LAMPREY_MAX_BYTES", "1.5M", "=\"1.5M\": expected"},
    {"LAMPREY_MAX_BYTES", "67108865", "from 0 to 64M"},
    {"LAMPREY_MAX_BYTES", "17592186044416M", "from 0 to 64M"},
    {"LAMPREY_MAX_BYTES", "99999999999999999999999", "from 0 to 64M"},
    {"LAMPREY_ALGO", "ring", "expected auto, lamport-one-shot"},
    {"LAMPREY_STATS", "%s\n%n", "=\"%s?%n\": expected 1 or 0"},
    {"LAMPREY_SETUP_TIMEOUT", "0", "from 1ms"},
    {"LAMPREY_TIMEOUT", "2h", "expected off, or a time"},
    {"LAMPREY_MAX_MEMORY", "-1", "expected off, or a size"},
    {"LAMPREY_JOB", "", "expected some text"},
    {"LAMPREY_NEXT_TUNER", " ", "expected a library's name or path"},
    {"LAMPREY_MAX_BYTE", "1", "ignoring LAMPREY_MAX_BYTE: there is no such setting"},
    {"LAMPREY_STATSS", "1", "ignoring LAMPREY_STATSS: there is no such setting"},
};

static const struct objection {
    const char *name;
    const char *text;
    bool objects;
} objections[] = {
    {"NCCL_P2P_DISABLE", "1", true},
    {"NCCL_P2P_DISABLE", "0", false},
    {"NCCL_P2P_LEVEL", "loc", true},
    {"NCCL_P2P_LEVEL", "NVL", false},
    {"NCCL_ALGO", "Ring", true},
    {"NCCL_ALGO", "", false},
    {"NCCL_ALGO", "broadcast:ring", false},
    {"NCCL_ALGO", "broadcast:ring;AllReduce:^tree", true},
    {"NCCL_ALGO", "tree;allgather:ring", true},
    {"NCCL_LAUNCH_ORDER_IMPLICIT", "1", true},
    {"NCCL_LAUNCH_ORDER_IMPLICIT", "0", false},
    {"NCCL_CHECK_POINTERS", "1", true},
    {"NCCL_CHECK_MODE", "debug_global", true},
    {"NCCL_CHECK_MODE", "DEFAULT", false},
};

static const char *read_overheard(struct lamprey_settings *settings) {
    overhear_begin();
    lamprey_settings_read(settings);
    return overhear_end();
}

START_TEST(defaults) {
    struct lamprey_settings settings;
    ck_assert_str_eq(read_overheard(&settings), "");
    const struct lamprey_settings expected = {.max_bytes = LAMPREY_AUTO,
                                              .algorithm = LAMPREY_AUTO,
                                              .setup_timeout_ms = 5000,
                                              .max_memory = LAMPREY_AUTO};
    ck_assert_mem_eq(&settings, &expected, sizeof settings);
}
END_TEST

START_TEST(good_values_are_read_silently) {
    struct lamprey_settings settings;
    setenv(accepted[_i].name, accepted[_i].text, 1);
    ck_assert_str_eq(read_overheard(&settings), "");
    ck_assert_uint_eq(*(uint64_t *)((char *)&settings + accepted[_i].field), accepted[_i].value);
}
END_TEST

START_TEST(bad_values_are_named_once_and_change_nothing) {
    struct lamprey_settings before;
    struct lamprey_settings after;
    lamprey_settings_read(&before);
    setenv(rejected[_i].name, rejected[_i].text, 1);
    const char *said = read_overheard(&after);
    ck_assert_msg(strstr(said, rejected[_i].message) != NULL, "said: %s", said);
    ck_assert_ptr_eq(strchr(said, '\n'), said + strlen(said) - 1);
    ck_assert_mem_eq(&before, &after, sizeof before);
    ck_assert_str_eq(read_overheard(&after), "");
}
END_TEST

START_TEST(nccl_variables_can_rule_us_out) {
    setenv(objections[_i].name, objections[_i].text, 1);
    const char *objection = lamprey_environment_objection(&(struct lamprey_settings){0});
    ck_assert_int_eq(objection != NULL, objections[_i].objects);
    ck_assert(objection == NULL || strstr(objection, objections[_i].name) != NULL);
}
END_TEST

START_TEST(the_manual_matches_the_table) {
    const char *manual = read_manual(SOURCE_DIR "/docs/settings.md");
    int rows = 0;
    for (const char *at = manual; (at = strstr(at, "\n| `LAMPREY_")) != NULL; at++)
        rows++;
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++) {
        char line[256];
        snprintf(line, sizeof line, "| `%s` | %s | %s", row->name,
                 row->default_text != NULL ? row->default_text : "unset", row->help);
        ck_assert_msg(strstr(manual, line) != NULL, "docs/settings.md lacks: %s", line);
        rows--;
    }
    ck_assert_msg(rows == 0, "docs/settings.md has a setting that the table lacks");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, defaults);
    add_row_tests(tests, good_values_are_read_silently, accepted);
    add_row_tests(tests, bad_values_are_named_once_and_change_nothing, rejected);
    add_row_tests(tests, nccl_variables_can_rule_us_out, objections);
    tcase_add_test(tests, the_manual_matches_the_table);
}
