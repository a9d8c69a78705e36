/* `lamprey run` and `lamprey env`: the same variables, for a program or for a script. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/command/commands.h"
#include "tools/command/complain.h"
#include "tools/command/usage.h"
#include "tools/command/variables.h"

static const char run_help[] =
    "usage: lamprey run [--] COMMAND [ARGUMENT...]\n"
    "\n"
    "Sets the variables that lamprey env prints, and becomes COMMAND, so signals and\n"
    "the exit status are its own. It may come before mpirun, srun or torchrun, or be\n"
    "what they start. Across nodes, let mpirun start it.\n"
    "\n"
    "The exit status is 127 if COMMAND is not found, 126 if it cannot be run, and 125\n"
    "if Lamprey's files are missing.\n";

static const char env_help[] =
    "usage: eval \"$(lamprey env)\"\n"
    "\n"
    "Prints shell commands that turn Lamprey on for PyTorch, JAX, vLLM, SGLang and\n"
    "programs that link NCCL. A tuner that is already set is kept behind Lamprey.\n"
    "\n"
    "  --plain   NAME=VALUE without quotes, for docker run --env-file\n";

void command_run(int argc, char **argv) {
    static const struct option flags[] = {{"help", no_argument, NULL, 'h'}, {NULL, 0, NULL, 0}};
    usage_next_flag(argc, argv, flags, run_help);
    if (optind == argc)
        complain(EXIT_USAGE, "there is no command to run; try lamprey run --help");
    const struct variables variables = variables_choose(EXIT_NOT_STARTED);
    for (int i = 0; i < variables.count; i++)
        if (setenv(variables.items[i].name, variables.items[i].value, 1) != 0)
            complain(EXIT_NOT_STARTED, "out of memory");
    execvp(argv[optind], &argv[optind]);
    const int error = errno;
    complain(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run \"%s\": %s",
             argv[optind], strerror(error));
}

static void print_for_shell(const struct variable *variable) {
    printf("export %s='", variable->name);
    for (const char *at = variable->value; *at != '\0'; at++) {
        if (*at == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*at);
    }
    puts("'");
}

void command_env(int argc, char **argv) {
    static const struct option flags[] = {
        {"plain", no_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'}, {NULL, 0, NULL, 0}};
    bool is_plain = false;
    while (usage_next_flag(argc, argv, flags, env_help) != -1)
        is_plain = true;
    usage_require_end(argc, argv);

    const struct variables variables = variables_choose(EXIT_FAILURE);
    const struct variable *end = variables.items + variables.count;
    for (const struct variable *variable = variables.items; is_plain && variable < end; variable++)
        if (strpbrk(variable->value, "\r\n") != NULL)
            complain(EXIT_FAILURE, "%s has a line break, which --plain cannot print",
                     variable->name);
    for (const struct variable *variable = variables.items; variable < end; variable++) {
        if (is_plain)
            printf("%s=%s\n", variable->name, variable->value);
        else
            print_for_shell(variable);
    }
    usage_finish(EXIT_SUCCESS);
}
