/* Redirects the loaded objects' imports of some functions. One call at a time. */
#ifndef LAMPREY_HOOK_REBIND_H
#define LAMPREY_HOOK_REBIND_H

#include <stddef.h>

struct lamprey_rebinding {
    const char *name;
    void *original; /* NULL where the library lacks the function */
    void *replacement;
};

/*
 * Rebinds the objects loaded now, and returns their number; call it again for later ones. An object
 * is left wholly alone if it holds an original or a replacement, was rebound before, or takes any
 * of the names from somewhere else, such as a second copy of the library.
 */
size_t lamprey_rebind(const struct lamprey_rebinding *table, size_t count);

#endif
