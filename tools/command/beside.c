#include "tools/command/beside.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char *beside_program(const char *relative) {
    char program[PATH_MAX];
    char path[2 * PATH_MAX];
    if (realpath("/proc/self/exe", program) == NULL)
        return NULL;
    snprintf(path, sizeof path, "%s/%s", dirname(program), relative);
    return realpath(path, NULL);
}
