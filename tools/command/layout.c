#include "tools/command/layout.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin/nccl/chain.h"
#include "tools/command/complain.h"

const char *layout_find(const char *file) {
    char program[PATH_MAX];
    char path[2 * PATH_MAX];
    if (realpath("/proc/self/exe", program) == NULL)
        return NULL;
    *strrchr(program, '/') = '\0';
    /* For the command in a build tree, and for lamprey/measure anywhere, it is the parent. */
    snprintf(path, sizeof path, "%s/../" PLUGIN_FILE, program);
    const char *folder = access(path, F_OK) == 0 ? ".." : LIBDIR_FROM_BINDIR;
    snprintf(path, sizeof path, "%s/%s/%s", program, folder, file);
    return realpath(path, NULL);
}

const char *layout_require(const char *file, int status) {
    const char *path = layout_find(file);
    if (path == NULL)
        complain(status,
                 "%s is not in " LIBDIR_FROM_BINDIR " from this command's folder; install Lamprey "
                 "again, and move its folders only together",
                 file);
    return path;
}

bool layout_is_our_tuner(const char *tuner) {
    return strcmp(tuner, LAMPREY_TUNER_NAME) == 0 || strcmp(basename(tuner), PLUGIN_FILE) == 0;
}
