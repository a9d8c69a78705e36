/* What all commands do about --help and about mistakes. */
#ifndef LAMPREY_TOOLS_USAGE_H
#define LAMPREY_TOOLS_USAGE_H

#include <getopt.h>

/* Exits once stdout is written, with a failure if it could not be. */
_Noreturn void usage_finish(int status);

_Noreturn void usage_show(const char *help);

/*
 * The next of the flags that follow the command's name in argv[1], or -1; then optind is at the
 * first other word. `flags` gives --help as 'h'. Exits after that, and after a mistake.
 */
int usage_next_flag(int argc, char **argv, const struct option *flags, const char *help);

/* After the flags. */
void usage_require_end(int argc, char **argv);

#endif
