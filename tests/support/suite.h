/* Each test program defines its tests, and suite_main.c runs them and reports in TAP. */
#ifndef LAMPREY_TESTS_SUITE_H
#define LAMPREY_TESTS_SUITE_H

#include <check.h>

#define ROWS(table) ((int)(sizeof(table) / sizeof((table)[0])))

/* Runs `test` once for each row of `table`, with the row's index in _i. */
#define add_row_tests(tests, test, table) tcase_add_loop_test(tests, test, 0, ROWS(table))

void add_tests(TCase *tests);

/* The text of a page of the docs. It lasts until the next call. */
const char *read_manual(const char *path);

#endif
