#include "tests/scenarios/stats_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/lamprey-stats-XXXXXX";
static char path[sizeof folder + 16];

void stats_file_choose(void) {
    REQUIRE(mkdtemp(folder) != NULL, "cannot make a folder");
    snprintf(path, sizeof path, "%s/%%p", folder);
    setenv("LAMPREY_STATS_FILE", path, 1);
    snprintf(path, sizeof path, "%s/%d", folder, (int)getpid());
}

void stats_file_remove(void) {
    unsetenv("LAMPREY_STATS_FILE");
    REQUIRE(unlink(path) == 0 && rmdir(folder) == 0, "%s holds more or less than the file", folder);
}

const char *stats_file_read(void) {
    static char text[1 << 20];
    FILE *file = fopen(path, "r");
    REQUIRE(file != NULL, "there is no %s", path);
    const size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    text[length] = '\0';
    REQUIRE(length > 3 && strcmp(text + length - 3, "]}\n") == 0, "the file is cut off: %s", text);
    return text;
}

void stats_file_require(const char *part) {
    const char *text = stats_file_read();
    REQUIRE(strstr(text, part) != NULL, "the file lacks %s: %s", part, text);
}
