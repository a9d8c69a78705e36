/* What a program's environment needs for Lamprey to reach it, whichever client it is. */
#ifndef LAMPREY_TOOLS_VARIABLES_H
#define LAMPREY_TOOLS_VARIABLES_H

enum { MOST_VARIABLES = 8 };

struct variables {
    int count;
    struct variable {
        const char *name;
        const char *value;
    } items[MOST_VARIABLES];
};

/* Applying them twice changes nothing. Exits with `status` if Lamprey's files are missing. */
struct variables variables_choose(int status);

/* The search list `name` with `entry` in front, unless it is there. NULL if that cannot hold it. */
const char *variables_prepend(const char *name, const char *entry);

#endif
