#include <unistd.h>

#include "tools/command/commands.h"
#include "tools/command/complain.h"
#include "tools/command/usage.h"
#include "tools/doctor/checkup.h"

static const char help[] =
    "usage: lamprey doctor [--json]\n"
    "\n"
    "Shows the driver, NCCL, the GPUs with their links, and the settings. Then it runs\n"
    "checked all-reduces through the plugin, on up to eight GPUs. Each problem comes\n"
    "with what to do, and makes the exit status 1.\n"
    "\n"
    "  --json   the same as JSON, for a bug report\n";

void command_doctor(int argc, char **argv) {
    static const struct option flags[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {NULL, 0, NULL, 0}};
    static struct checkup checkup;
    bool is_json = false;
    while (usage_next_flag(argc, argv, flags, help) != -1)
        is_json = true;
    usage_require_end(argc, argv);

    if (checkup_examine(&checkup)) {
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "Checking all-reduces on %d ranks...\n", checkup.sums.ranks);
        checkup_run_sums(&checkup);
    }
    (is_json ? checkup_print_json : checkup_print_text)(&checkup);
    usage_finish(checkup.problem_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
