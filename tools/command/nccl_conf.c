#include "tools/command/nccl_conf.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NCCL takes the first such line, and trims nothing but its end. */
static char *find_in(const char *path, const char *name) {
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return NULL;
    const size_t length = strlen(name);
    char *line = NULL;
    size_t capacity = 0;
    char *value = NULL;
    while (value == NULL && getline(&line, &capacity, file) > 0)
        if (strncmp(line, name, length) == 0 && line[length] == '=')
            value = strndup(line + length + 1, strcspn(line + length + 1, "\r\n"));
    free(line);
    fclose(file);
    return value;
}

static char *find_in_users_file(const char *name) {
    const char *named = getenv("NCCL_CONF_FILE");
    if (named != NULL && named[0] != '\0')
        return find_in(named, name);
    const char *home = getenv("HOME");
    if (home == NULL)
        return NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.nccl.conf", home);
    return find_in(path, name);
}

const char *nccl_conf_get(const char *name) {
    const char *given = getenv(name);
    if (given != NULL)
        return given[0] != '\0' ? given : NULL;
    char *value = find_in_users_file(name);
    if (value == NULL)
        value = find_in("/etc/nccl.conf", name);
    if (value != NULL && value[0] != '\0')
        return value;
    free(value);
    return NULL;
}
