/* Questions about the loaded ELF objects. Safe from any thread, but not inside dl_iterate_phdr. */
#ifndef LAMPREY_HOOK_OBJECTS_H
#define LAMPREY_HOOK_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct lamprey_range {
    uintptr_t start;
    size_t bytes;
};

/* False if the address is in no object. The result lasts while the object stays loaded. */
bool lamprey_object_at(const void *address, struct dl_phdr_info *object);

/* Copies the file name of the object at `index` in load order. False past the last. */
bool lamprey_object_name(int index, char *name, size_t size);

/* False if either address is in no loaded object. */
bool lamprey_in_same_object(const void *left, const void *right);

/* The segment that holds the address; or its page, in generated code. */
struct lamprey_range lamprey_range_around(const void *address);

/* Looks in the loaded object of this name and in what it needs; for "", in the global scope. */
void *lamprey_symbol_of(const char *object_name, const char *symbol);

/* Looks only in the object that holds `address`, which may be NULL. */
void *lamprey_symbol_in(const void *address, const char *symbol);

/* Keeps the object that holds `address` loaded for good. */
void lamprey_object_pin(const void *address);

#endif
