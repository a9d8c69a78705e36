#include "plugin/nccl/stats_name.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* %h and %p mean what they do in NCCL_DEBUG_FILE. */
static void expand(FILE *name, const char *at, const char *end, const char *host) {
    for (; at < end; at++) {
        if (at[0] == '%' && at[1] == 'h')
            fputs(host, name), at++;
        else if (at[0] == '%' && at[1] == 'p')
            fprintf(name, "%d", (int)getpid()), at++;
        else
            fputc(*at, name);
    }
}

static void write_name(FILE *name, const char *pattern, const char *host) {
    const char *end = pattern + strlen(pattern);
    const char *base = basename(pattern);
    const char *dot = strrchr(base, '.');
    struct stat status;
    const bool is_folder = base == end || (stat(pattern, &status) == 0 && S_ISDIR(status.st_mode));
    const char *extension = !is_folder && dot != NULL && dot != base ? dot : end;
    expand(name, pattern, extension, host);
    if (is_folder)
        fputs(base == end ? "lamprey" : "/lamprey", name);
    if (strstr(pattern, "%p") == NULL)
        fprintf(name, ".%s.%d", host, (int)getpid());
    expand(name, extension, end, host);
    if (is_folder)
        fputs(".json", name);
}

char *lamprey_stats_name(const char *pattern, const char *host) {
    char *folder = NULL;
    if (pattern[0] != '/' && (folder = getcwd(NULL, 0)) == NULL)
        return NULL;
    char *text = NULL;
    size_t length;
    FILE *name = open_memstream(&text, &length);
    if (name != NULL) {
        if (folder != NULL)
            fprintf(name, "%s/", folder);
        write_name(name, pattern, host);
        fclose(name);
    }
    free(folder);
    return text;
}
