/* The input is a tuning file. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/core/tuning.h"
#include "tests/sanitized/fuzz.h"

static void check_section(const struct lamprey_tuning *tuning, int ranks) {
    const struct lamprey_tuned *section = &tuning->by_ranks[ranks];
    REQUIRE(!section->is_present || (ranks >= 2 && section->link < LAMPREY_LINK_NONE),
            "a section has %d ranks and link %d", ranks, section->link);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        REQUIRE(section->limits.bytes[algorithm] <= LAMPREY_LARGEST_MAX_BYTES, "too high a limit");

    for (enum lamprey_link link = 0; link <= LAMPREY_LINK_NONE; link++) {
        struct lamprey_limits limits;
        struct lamprey_reason why = fuzz_unset_reason();
        const bool found = lamprey_tuning_find(tuning, tuning->gpu, ranks, link, &limits, &why);
        REQUIRE(found == (section->is_present && section->link == link), "wrong hardware");
        if (found)
            REQUIRE(memcmp(&limits, &section->limits, sizeof limits) == 0, "wrong limits");
        else
            fuzz_require_reason(&why);
    }
}

static void check_tuning(const struct lamprey_tuning *tuning) {
    const size_t name_length = strnlen(tuning->gpu, sizeof tuning->gpu);
    REQUIRE(name_length > 0 && name_length < sizeof tuning->gpu, "the GPU has no name");
    bool has_section = false;
    for (int ranks = 0; ranks <= LAMPREY_MAX_RANKS; ranks++) {
        check_section(tuning, ranks);
        has_section |= tuning->by_ranks[ranks].is_present;
    }
    REQUIRE(has_section, "a file without limits was accepted");
}

static bool are_equal(const struct lamprey_tuning *left, const struct lamprey_tuning *right) {
    bool equal = strcmp(left->gpu, right->gpu) == 0;
    for (int ranks = 0; ranks <= LAMPREY_MAX_RANKS; ranks++) {
        const struct lamprey_tuned *one = &left->by_ranks[ranks];
        const struct lamprey_tuned *other = &right->by_ranks[ranks];
        equal &= one->is_present == other->is_present && one->link == other->link &&
                 memcmp(&one->limits, &other->limits, sizeof one->limits) == 0;
    }
    return equal;
}

static bool load(const uint8_t *data, size_t size, struct lamprey_tuning *tuning,
                 struct lamprey_reason *why) {
    const int files = fuzz_count_open_files();
    const int file = memfd_create("tuning", MFD_CLOEXEC);
    REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size, "cannot write the file");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const bool loaded = lamprey_tuning_load(path, tuning, why);
    close(file);
    REQUIRE(fuzz_count_open_files() == files, "a file was left open");
    return loaded;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct lamprey_tuning parsed;
    struct lamprey_reason why = fuzz_unset_reason();
    /* Only this buffer ends where the text does, so only here does a read past the end show. */
    const bool accepted = lamprey_tuning_parse((const char *)data, size, &parsed, &why);
    if (accepted)
        check_tuning(&parsed);
    else
        fuzz_require_reason(&why);

    struct lamprey_tuning loaded;
    why = fuzz_unset_reason();
    if (load(data, size, &loaded, &why)) {
        REQUIRE(accepted && are_equal(&parsed, &loaded), "the file and its text differ");
    } else {
        fuzz_require_reason(&why);
        REQUIRE(!accepted || size > 64 << 10, "good text is a bad file: %s", why.text);
    }
    return 0;
}
