/* Reads LAMPREY_STATS_FILE, as a monitor would. */
#ifndef LAMPREY_TESTS_STATS_FILE_H
#define LAMPREY_TESTS_STATS_FILE_H

#include "tests/scenarios/job.h"

/* Sets the variable to a file in a new folder. A process can do so only once. */
void stats_file_choose(void);
void stats_file_remove(void);

/* What the file holds now. The text lasts until the next call. */
const char *stats_file_read(void);

void stats_file_require(const char *part);

#endif
