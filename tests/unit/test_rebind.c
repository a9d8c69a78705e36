/* Built twice, as a position-independent program and as one at a fixed address. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "plugin/hook/rebind.h"
#include "tests/support/suite.h"
#include "tests/unit/fixtures/provider.h"

static const char *const callers[] = {"liblazy.so", "libnow.so", "libnoplt.so"};

static void *load(const char *name) {
    char path[1024];
    snprintf(path, sizeof path, BUILD_DIR "/tests/unit/fixtures/%s", name);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    ck_assert_msg(library != NULL, "%s", dlerror());
    return library;
}

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    ck_assert_msg(function != NULL, "%s", dlerror());
    return function;
}

static int call(void *library, const char *name) {
    return ((int (*)(void))find(library, name))();
}

static size_t rebind_from(const char *provider) {
    void *replacement = find(load("libreplacement.so"), "provided");
    const struct lamprey_rebinding table[] = {
        {"lacking", NULL, replacement},
        {"provided", find(load(provider), "provided"), replacement}};
    return lamprey_rebind(table, 2);
}

static size_t rebind(void) {
    return rebind_from("libprovider.so");
}

START_TEST(the_program_itself_is_rebound) {
    int (*volatile address)(void) = provided;
    ck_assert_int_eq(address(), FROM_ORIGINAL);
    ck_assert_uint_eq(rebind(), 1);
    ck_assert_int_eq(call_directly(), FROM_REPLACEMENT);
    ck_assert_int_eq(call_through_address(), FROM_REPLACEMENT);
    ck_assert_int_eq(call_through_variable(), FROM_REPLACEMENT);
}
END_TEST

START_TEST(a_library_is_rebound_before_its_first_call) {
    void *library = load(callers[_i]);
    ck_assert_uint_eq(rebind(), 2);
    ck_assert_int_eq(call(library, "call_directly"), FROM_REPLACEMENT);
    ck_assert_int_eq(call(library, "call_directly"), FROM_REPLACEMENT);
}
END_TEST

START_TEST(a_library_loaded_late_is_rebound_by_the_next_scan) {
    rebind();
    void *library = load(callers[_i]);
    /* A program at a fixed address lends its PLT entry, by now rebound, to -fno-plt callers. */
    if (strcmp(callers[_i], "libnoplt.so") != 0)
        ck_assert_int_eq(call(library, "call_directly"), FROM_ORIGINAL);
    ck_assert_uint_eq(rebind(), 1);
    ck_assert_int_eq(call(library, "call_directly"), FROM_REPLACEMENT);
    ck_assert_uint_eq(rebind(), 0);
}
END_TEST

START_TEST(addresses_in_a_library_are_rebound) {
    void *library = load("libnoplt.so");
    rebind();
    ck_assert_int_eq(call(library, "call_through_address"), FROM_REPLACEMENT);
    ck_assert_int_eq(call(library, "call_through_variable"), FROM_REPLACEMENT);
}
END_TEST

START_TEST(callers_of_another_copy_are_left_alone) {
    void *library = load(callers[_i]);
    ck_assert_uint_eq(rebind_from("libsecond.so"), 0);
    ck_assert_int_eq(call(library, "call_directly"), FROM_ORIGINAL);
    ck_assert_int_eq(call_directly(), FROM_ORIGINAL);
}
END_TEST

static void read_mappings_of(const char *name, char *text, size_t size) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[1024];
    size_t length = 0;
    while (fgets(line, sizeof line, maps) != NULL && length < size)
        if (strstr(line, name) != NULL)
            length += (size_t)snprintf(text + length, size - length, "%s", line);
    fclose(maps);
    ck_assert_uint_gt(length, 0);
}

START_TEST(read_only_pages_are_sealed_again) {
    char before[2048];
    char after[2048];
    void *library = load("libnow.so");
    read_mappings_of("libnow.so", before, sizeof before);
    rebind();
    read_mappings_of("libnow.so", after, sizeof after);
    ck_assert_int_eq(call(library, "call_directly"), FROM_REPLACEMENT);
    ck_assert_str_eq(after, before);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_program_itself_is_rebound);
    add_row_tests(tests, a_library_is_rebound_before_its_first_call, callers);
    add_row_tests(tests, a_library_loaded_late_is_rebound_by_the_next_scan, callers);
    tcase_add_test(tests, addresses_in_a_library_are_rebound);
    add_row_tests(tests, callers_of_another_copy_are_left_alone, callers);
    tcase_add_test(tests, read_only_pages_are_sealed_again);
}
