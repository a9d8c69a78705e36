#include "tools/support/require.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/support/overhear.h"

void fail_at(const char *file, int line, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (overhear_is_active())
        fputs(overhear_end(), stderr);
    fprintf(stderr, "%s:%d: %s\n", file, line, message);
    fflush(NULL);
    /* Exit handlers could wait for a kernel that waits for a peer. */
    _exit(1);
}
