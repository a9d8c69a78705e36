/* The lamprey command. It needs no NCCL itself, and leaves what does to lamprey/measure. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/command/beside.h"
#include "tools/command/complain.h"
#include "tools/command/options.h"

int main(int argc, char **argv) {
    options_parse(argc, argv);
    const char *measure = beside_program(LIBDIR_FROM_BINDIR "/lamprey/measure");
    if (measure == NULL)
        measure = beside_program("../lamprey/measure"); /* in a build tree */
    if (measure == NULL)
        complain(EXIT_FAILURE, "lamprey/measure is not in the library folder; it is built only "
                               "where configure finds libnccl.so.2");
    execv(measure, argv);
    complain(EXIT_FAILURE, "cannot run %s: %s", measure, strerror(errno));
}
