#ifndef LAMPREY_TOOLS_COMPLAIN_H
#define LAMPREY_TOOLS_COMPLAIN_H

#include <stdlib.h>

#include "plugin/core/report.h"

/* The last three are the shell's, and leave the rest to the program that `lamprey run` starts. */
enum { EXIT_USAGE = 2, EXIT_NOT_STARTED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Tells the user, and exits with `status`. */
#define complain(status, ...) (lamprey_report(__VA_ARGS__), exit(status))

#endif
