#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/suite.h"

/* Only a hang takes this long. */
enum { TIMEOUT_SECONDS = 300 };

/* The user's own settings are for the GPU tests; these tests choose theirs. */
static void forget_settings(void) {
    for (char **entry = environ; *entry != NULL;) {
        if (strncmp(*entry, "LAMPREY_", 8) != 0 && strncmp(*entry, "NCCL_", 5) != 0) {
            entry++;
            continue;
        }
        char *name = strndup(*entry, strcspn(*entry, "="));
        unsetenv(name);
        free(name);
        entry = environ;
    }
}

const char *read_manual(const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    ck_assert_msg(file != NULL, "cannot open %s", path);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

int main(void) {
    forget_settings();
    TCase *tests = tcase_create(program_invocation_short_name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
