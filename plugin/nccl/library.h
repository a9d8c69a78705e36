/* Finds the real NCCL for calls that came to our exports. A library goes by any address in it. */
#ifndef LAMPREY_NCCL_LIBRARY_H
#define LAMPREY_NCCL_LIBRARY_H

#include <stdbool.h>

/* False for Lamprey's own libraries. */
bool lamprey_library_is_nccl(const void *address);

/* The function that the code at `caller` would have been bound to without us, or NULL. */
void *lamprey_library_expected_by(const void *caller, const char *name);

/* Where the call goes, unwrapped, if another library wraps NCCL behind us. NULL if none does. */
void *lamprey_library_past_interposer(const void *caller, const char *name);

/* The NCCL for callers that are linked to none; the same one every time. NULL if there is none. */
const void *lamprey_library_default(const void *caller);

#endif
