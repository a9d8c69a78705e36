/* Tuning files: reading them, choosing their limits, and what a team makes of them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/measure/output.h"
#include "tools/support/overhear.h"

#define RELEASED SOURCE_DIR "/tests/fixtures/tuning-format-1.txt"
#define HEAD "format = 1\ngpu = CPU stand-in\n"
#define LIMITS                                                                                     \
    "lamport-one-shot = 4K\nlamport-two-shot = 16K\nbarrier-one-shot = 8K\nbarrier-two-shot = 0\n"
#define SECTION "ranks = 2\nlink = nvlink\n" LIMITS

static const struct lamprey_limits for_two = {{4 << 10, 16 << 10, 8 << 10, 0}};

static void check_finds(const struct lamprey_tuning *tuning, int ranks, enum lamprey_link link,
                        const struct lamprey_limits *expected) {
    struct lamprey_limits limits;
    struct lamprey_reason why;
    ck_assert_msg(lamprey_tuning_find(tuning, "CPU stand-in", ranks, link, &limits, &why), "%s",
                  why.text);
    ck_assert_mem_eq(&limits, expected, sizeof limits);
}

START_TEST(a_released_file_opens_whole) {
    struct lamprey_tuning tuning;
    struct lamprey_reason why;
    ck_assert_msg(lamprey_tuning_load(RELEASED, &tuning, &why), "%s", why.text);
    check_finds(&tuning, 2, LAMPREY_LINK_NVLINK, &for_two);
    check_finds(&tuning, 8, LAMPREY_LINK_PCIE,
                &(struct lamprey_limits){{512, 0, 1 << 20, 64 << 20}});
}
END_TEST

static const char *const spellings[] = {
    "\xef\xbb\xbf" HEAD SECTION,
    "format=1\r\ngpu=CPU stand-in\r\n\r\nranks=2\r\nlink=nvlink\r\nlamport-one-shot=4096\r\n"
    "lamport-two-shot=16k\r\nbarrier-one-shot=8KiB\r\nbarrier-two-shot=0",
    "# = 5\r FORMAT\t= 1 # one\rRanks = 2\r\tBarrier-Two-Shot = 0\rLINK = NVLink\r"
    "barrier-one-shot = 8 KB\rlamport-two-shot = 16\tK\rlamport-one-shot = 4K#\r"
    "GPU =  cpu\xc2\xa0 STAND-IN  \r",
};

START_TEST(spelling_makes_no_difference) {
    struct lamprey_tuning tuning;
    struct lamprey_reason why;
    ck_assert_msg(lamprey_tuning_parse(spellings[_i], strlen(spellings[_i]), &tuning, &why), "%s",
                  why.text);
    check_finds(&tuning, 2, LAMPREY_LINK_NVLINK, &for_two);
}
END_TEST

static const struct {
    const char *text;
    const char *reason;
} damages[] = {
    {"", "it holds no limits"},
    {HEAD, "it holds no limits"},
    {SECTION, "line 1, \"ranks = 2\": a tuning file starts with \"format = 1\""},
    {"format = 2\nanything", "that format needs a newer Lamprey"},
    {"format = 1\n" SECTION, "it lacks a line \"gpu = NAME\""},
    {HEAD "gpu = other\n", "the GPU is named twice"},
    {HEAD LIMITS, "line 3, \"lamport-one-shot = 4K\": a line such as \"ranks = 4\" must come"},
    {HEAD "ranks = 9\n", "expected 2 to 8 ranks"},
    {HEAD "ranks = 2\r\nlink = wifi\r\n", "line 4, \"link = wifi\": expected nvlink"},
    {HEAD "ranks = 2\n" LIMITS "ranks = 4\n", "the section for 2 ranks lacks \"link\""},
    {HEAD "ranks = 2\nlink = pcie\nlamport-one-shot = 4", "lacks \"lamport-two-shot\""},
    {HEAD "ranks = 2\nlamport-one-shot = 1.5M\n", "expected a size from 0 to 64M"},
    {HEAD "ranks = 2\nlamport-one-shot = -1\n", "expected a size from 0 to 64M"},
    {HEAD "ranks = 2\nlamport = 1M\n", "expected gpu, ranks, link or an algorithm's name"},
    {HEAD "ranks 2\n", "expected KEY = VALUE"},
    {HEAD SECTION "link = pcie\n", "line 9, \"link = pcie\": the section has that key already"},
    {HEAD SECTION SECTION, "there is such a section already"},
};

START_TEST(damage_is_named) {
    struct lamprey_tuning tuning;
    struct lamprey_reason why;
    ck_assert(!lamprey_tuning_parse(damages[_i].text, strlen(damages[_i].text), &tuning, &why));
    ck_assert_msg(strstr(why.text, damages[_i].reason) != NULL, "%s", why.text);
}
END_TEST

START_TEST(any_corruption_gives_a_reason_or_limits_in_range) {
    unsigned seed = 4;
    for (int round = 0; round < 20000; round++) {
        char text[] = HEAD SECTION;
        const size_t bytes = sizeof text - 1 - (round % 4 == 0 ? rand_r(&seed) % 100 : 0);
        text[rand_r(&seed) % bytes] = (char)rand_r(&seed);
        struct lamprey_tuning tuning;
        struct lamprey_reason why = {""};
        if (!lamprey_tuning_parse(text, bytes, &tuning, &why)) {
            ck_assert_str_ne(why.text, "");
            continue;
        }
        for (int ranks = 0; ranks <= LAMPREY_MAX_RANKS; ranks++)
            ck_assert_uint_le(lamprey_limits_largest(&tuning.by_ranks[ranks].limits),
                              LAMPREY_LARGEST_MAX_BYTES);
    }
}
END_TEST

enum { SIZES = 4, NCCL_TIME = 10 };

/* Times at 1K, 2K, 3K and 4K by algorithm, and the limits in KiB that follow. */
static const struct contest {
    double times[LAMPREY_ALGORITHMS][SIZES];
    uint64_t kib[LAMPREY_ALGORITHMS];
} contests[] = {
    {{{1, 4, 8, 9}, {2, 3, 5, 8}, {3, 5, 7, 9}, {4, 6, 6, 7}}, {1, 3, 2, 4}},
    {{{1, 2, 3, 11}, {2, 3, 4, 12}, {3, 4, 5, 13}, {4, 5, 6, 14}}, {3, 0, 3, 0}},
    /* The barriers lose to NCCL at first, so Lamport must not leave the rest to them. */
    {{{1, 4, 8, 9}, {2, 3, 5, 8}, {11, 2, 2, 2}, {11, 2, 2, 2}}, {1, 4, 0, 0}},
    /* NCCL wins in the middle, and one algorithm ahead of another once is no crossing. */
    {{{1, 11, 1, 1}, {2, 11, 2, 2}, {3, 11, 3, 3}, {4, 11, 4, 4}}, {1, 0, 1, 0}},
    {{{1, 3, 1, 9}, {2, 2, 2, 2}, {3, 3, 3, 3}, {4, 4, 4, 4}}, {3, 4, 4, 0}},
    {{{11, 11, 11, 11}, {11, 11, 11, 11}, {11, 11, 11, 11}, {11, 11, 11, 11}}, {0, 0, 0, 0}},
};

START_TEST(the_fastest_gets_each_size_and_the_file_says_so) {
    static struct trial trial = {.ranks = 4, .link = LAMPREY_LINK_PCIE, .gpu = "CPU stand-in"};
    const struct options options = {.sizes = {SIZES, {1 << 10, 2 << 10, 3 << 10, 4 << 10}},
                                    .types = {1, {LAMPREY_BF16}},
                                    .modes = {1, {MODE_MIXED}}};
    struct lamprey_limits expected;
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        expected.bytes[algorithm] = contests[_i].kib[algorithm] << 10;
        for (int size = 0; size < SIZES; size++) {
            trial.series[STOCK_NCCL].calls[LAMPREY_BF16][MODE_MIXED][size].median = NCCL_TIME;
            trial.series[FORCED + algorithm].calls[LAMPREY_BF16][MODE_MIXED][size].median =
                contests[_i].times[algorithm][size];
        }
    }
    char text[1024] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    tuning_write(file, &(struct results){&options, &trial, 1});
    fclose(file);
    struct lamprey_tuning tuning;
    struct lamprey_reason why;
    ck_assert_msg(lamprey_tuning_parse(text, strlen(text), &tuning, &why), "%s", why.text);
    check_finds(&tuning, 4, LAMPREY_LINK_PCIE, &expected);
}
END_TEST

/* A rank's file is a path, or a text if it has a line end; NULL leaves the variable unset. */
static const struct team {
    size_t ranks;
    const char *on_rank_one;
    const char *on_others;
    const char *rank_one_is_told; /* NULL if the file is used */
    const char *others_are_told;
} teams[] = {
    {2, RELEASED, HEAD SECTION, NULL, NULL},
    {3, RELEASED, RELEASED, "it has no section for 3 ranks", "it has no section for 3 ranks"},
    {8, RELEASED, RELEASED, "for 8 ranks is pcie, and theirs is nvlink", "is pcie"},
    {2, "format = 1\ngpu = A100\n" SECTION, RELEASED,
     "it is for \"A100\", and this GPU is \"CPU stand-in\"", "do not all get the same limits"},
    {2, NULL, RELEASED, "do not all get the same limits", "do not all get the same limits"},
    {2, "/nowhere", "/", "it cannot be read: No such file", "it is not an ordinary file"},
    {2,
     HEAD "ranks=2\nlink=nvlink\nlamport-one-shot=1\nlamport-two-shot=2\nbarrier-one-shot="
          "3\nbarrier-two-shot=4",
     RELEASED, "do not all get the same limits", "do not all get the same limits"},
    {2, HEAD "ranks\n", HEAD "ranks\n", "line 3", "line 3"},
};

static const struct team *team;

static void name_file(void) {
    const char *file = world.rank == 1 ? team->on_rank_one : team->on_others;
    char path[32];
    setenv("LAMPREY_STATS", "1", 1);
    if (file != NULL && strchr(file, '\n') != NULL) {
        FILE *scratch = tmpfile();
        REQUIRE(scratch != NULL && fputs(file, scratch) >= 0 && fflush(scratch) == 0, "no file");
        snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(scratch));
        file = path;
    }
    if (file != NULL)
        setenv("LAMPREY_TUNING", file, 1);
}

/* The file's limits give NCCL the last of these, and the integers before it. */
static void sum_around_the_limits(void) {
    overhear_begin();
    struct job job = job_adopt(world_new_comm(true));
    const char *said = overhear_end();
    const char *told = world.rank == 1 ? team->rank_one_is_told : team->others_are_told;
    REQUIRE(told != NULL ? strstr(said, told) != NULL && strstr(said, "built-in limits") != NULL
                         : said[0] == '\0',
            "rank %d was told: %s", world.rank, said);
    struct sample samples[] = {
        job_sample(ncclInt32, 2048, SAMPLE_WHOLE), job_sample(ncclFloat32, 4096, SAMPLE_WHOLE),
        job_sample(ncclInt32, 2049, SAMPLE_WHOLE), job_sample(ncclFloat32, 4097, SAMPLE_WHOLE)};
    for (size_t i = 0; i < LENGTH(samples); i++)
        MUST(sample_all_reduce(&samples[i], job.comm, job.stream));
    job_finish(&job, samples, LENGTH(samples));
    job.delegated = told != NULL ? 0 : 2;
    job.fast = LENGTH(samples) - job.delegated;
    const struct stats stats = job_close(&job);
    REQUIRE((memcmp(&stats.limits, &for_two, sizeof for_two) == 0) == (told == NULL), "%s",
            stats.line);
}

START_TEST(a_team_makes_one_choice) {
    team = &teams[_i];
    ck_assert(on_standin((int)team->ranks, -1, name_file, sum_around_the_limits));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_released_file_opens_whole);
    add_row_tests(tests, spelling_makes_no_difference, spellings);
    add_row_tests(tests, damage_is_named, damages);
    tcase_add_test(tests, any_corruption_gives_a_reason_or_limits_in_range);
    add_row_tests(tests, the_fastest_gets_each_size_and_the_file_says_so, contests);
    add_row_tests(tests, a_team_makes_one_choice, teams);
}
