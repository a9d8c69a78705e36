/* lamprey/measure: the part of `lamprey bench`, `tune` and `doctor` that needs NCCL. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/command/complain.h"
#include "tools/measure/launch.h"
#include "tools/measure/output.h"

struct output {
    const char *path; /* NULL for none */
    void (*write)(FILE *file, const struct results *results);
};

/* Before minutes of measuring, and without touching the file. */
static void require_writable(const char *path) {
    char copy[PATH_MAX];
    struct stat status;
    snprintf(copy, sizeof copy, "%s", path);
    const bool exists = stat(path, &status) == 0;
    if (path[0] == '\0' || (exists && S_ISDIR(status.st_mode)))
        complain(EXIT_FAILURE, "cannot write \"%s\": it is not a file's name", path);
    if ((!exists && errno != ENOENT) || access(exists ? path : dirname(copy), W_OK) != 0)
        complain(EXIT_FAILURE, "cannot write \"%s\": %s", path, strerror(errno));
}

static bool save(const struct output *output, const struct results *results) {
    FILE *file = fopen(output->path, "w");
    if (file != NULL)
        output->write(file, results);
    if (file == NULL || (ferror(file) | fclose(file)) != 0) {
        lamprey_report("cannot write \"%s\": %s", output->path, strerror(errno));
        return false;
    }
    printf("Wrote %s\n", output->path);
    return true;
}

static void choose_outputs(const struct options *options, struct output outputs[2]) {
    if (options->command == COMMAND_TUNE) {
        outputs[0] = (struct output){options->output, tuning_write};
        if (!options->force && access(options->output, F_OK) == 0)
            complain(EXIT_FAILURE, "\"%s\" exists; choose another --output, or add --force",
                     options->output);
    } else {
        outputs[0] = (struct output){options->json, json_write};
        outputs[1] = (struct output){options_time_calls(options) ? options->svg : NULL, svg_write};
    }
    for (int i = 0; i < 2 && outputs[i].path != NULL; i++)
        require_writable(outputs[i].path);
}

static int check_for_doctor(const struct options *options, struct trial *trial) {
    const struct launcher launcher = launcher_open(options);
    if (!launcher_run(&launcher, (int)launcher.ranks.items[0], trial))
        return EXIT_FAILURE;
    printf(DOCTOR_VERDICT "%zu\n", trial->series[LAMPREY].served);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    static struct trial trials[LAMPREY_MAX_RANKS];
    const struct options options = options_parse(argc, argv);
    if (options.command == COMMAND_DOCTOR)
        return check_for_doctor(&options, &trials[0]);
    struct output outputs[2] = {0};
    choose_outputs(&options, outputs);
    const struct launcher launcher = launcher_open(&options);

    struct results results = {&options, trials, 0};
    while (
        results.count < launcher.ranks.count &&
        launcher_run(&launcher, (int)launcher.ranks.items[results.count], &trials[results.count])) {
        if (launcher.own_rank == 0)
            (options.command == COMMAND_TUNE ? table_print_tune
                                             : table_print_bench)(&options, &trials[results.count]);
        results.count++;
    }

    /* The rank counts before a failure are kept. */
    bool succeeded = results.count == launcher.ranks.count;
    if (launcher.own_rank == 0 && results.count > 0) {
        printf("\n");
        for (int i = 0; i < 2 && outputs[i].path != NULL; i++)
            succeeded &= save(&outputs[i], &results);
    }
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
