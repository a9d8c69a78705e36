/* The lamprey command. It needs no NCCL itself, and leaves what does to lamprey/measure. */
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "tools/command/commands.h"
#include "tools/command/complain.h"
#include "tools/command/nccls.h"
#include "tools/command/options.h"
#include "tools/command/usage.h"

static const char overview[] =
    "usage: lamprey COMMAND [OPTION...]\n"
    "\n"
    "Lamprey makes small NCCL all-reduces faster in programs that you do not change.\n"
    "\n"
    "  run     run a program with Lamprey\n"
    "  env     print the variables that run sets\n"
    "  doctor  check that Lamprey works on this machine, and say what to do if not\n"
    "  bench   time all-reduces on NCCL and through Lamprey\n"
    "  tune    find the best size limits for this machine, and write a tuning file\n"
    "\n"
    "Each command has a --help, and lamprey --version prints the version. The exit\n"
    "status is 0 for success, 1 for a failure and 2 for a mistake on the command line.\n";

static _Noreturn void measure(int argc, char **argv) {
    /* Here too, so that help and mistakes need no NCCL. */
    options_parse(argc, argv);
    static struct nccls nccls;
    nccls_search(&nccls, false);
    if (nccls.chosen == NULL)
        complain(EXIT_FAILURE, "no NCCL was found; " NCCLS_ADVICE);
    if (nccls.chosen->version == 0)
        complain(EXIT_FAILURE, "%.200s is no NCCL that loads: %s", nccls.chosen->path,
                 nccls.chosen->why_not.text);
    nccls_become_measure(nccls.chosen, argv);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs(overview, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        usage_show(overview);
    if (strcmp(argv[1], "--version") == 0)
        usage_show("lamprey " PACKAGE_VERSION "\n");
    if (strcmp(argv[1], "run") == 0)
        command_run(argc, argv);
    if (strcmp(argv[1], "env") == 0)
        command_env(argc, argv);
    if (strcmp(argv[1], "doctor") == 0)
        command_doctor(argc, argv);
    measure(argc, argv);
}
