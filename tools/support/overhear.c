#include "tools/support/overhear.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/support/require.h"

static int saved_stderr = -1;

void overhear_begin(void) {
    const int file = memfd_create("stderr", 0);
    REQUIRE(file >= 0, "cannot create a file for stderr");
    /* Or lines that threads write at once could land on each other. */
    fcntl(file, F_SETFL, O_APPEND);
    saved_stderr = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

bool overhear_is_active(void) {
    return saved_stderr >= 0;
}

const char *overhear_end(void) {
    static char text[1 << 16];
    const ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    dup2(saved_stderr, STDERR_FILENO);
    close(saved_stderr);
    saved_stderr = -1;
    return text;
}
