#include "tools/command/usage.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tools/command/complain.h"

void usage_finish(int status) {
    if (fflush(stdout) != 0 || ferror(stdout))
        complain(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    exit(status);
}

void usage_show(const char *help) {
    fputs(help, stdout);
    usage_finish(EXIT_SUCCESS);
}

int usage_next_flag(int argc, char **argv, const struct option *flags, const char *help) {
    optind = optind < 2 ? 2 : optind;
    const char *word = argv[optind];
    const int flag = getopt_long(argc, argv, "+:h", flags, NULL);
    if (flag == 'h')
        usage_show(help);
    if (flag == ':')
        complain(EXIT_USAGE, "%s needs a value", word);
    if (flag == '?')
        complain(EXIT_USAGE, "there is no option %s; try lamprey %s --help", word, argv[1]);
    return flag;
}

void usage_require_end(int argc, char **argv) {
    if (optind < argc)
        complain(EXIT_USAGE, "unexpected \"%s\"; try lamprey %s --help", argv[optind], argv[1]);
}
