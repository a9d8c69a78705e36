/* Reads what the plugin writes to this process's stderr, as a user would. */
#ifndef LAMPREY_TOOLS_OVERHEAR_H
#define LAMPREY_TOOLS_OVERHEAR_H

#include <stdbool.h>

void overhear_begin(void);
bool overhear_is_active(void);
/* All that was written since the beginning. The text lasts until the next call. */
const char *overhear_end(void);

#endif
