#ifndef LAMPREY_TOOLS_COMPLAIN_H
#define LAMPREY_TOOLS_COMPLAIN_H

#include <stdlib.h>

#include "plugin/core/report.h"

/* Tells the user, and exits with `status`. */
#define complain(status, ...) (lamprey_report(__VA_ARGS__), exit(status))

#endif
