/* Reads a loaded ELF object's table of imports. */
#ifndef LAMPREY_HOOK_IMPORTS_H
#define LAMPREY_HOOK_IMPORTS_H

#include <link.h>
#include <stdbool.h>

struct lamprey_import {
    const char *name;
    void **slot;
    /* A function pointer in the object's own data, which the program may since have changed. */
    bool is_variable;
};

/* Visits each slot that the dynamic linker fills with an undefined symbol's address. */
void lamprey_imports_visit(const struct dl_phdr_info *object,
                           void (*visit)(const struct lamprey_import *import, void *context),
                           void *context);

/* Stores `value` in a slot of `object`, leaving the page's protection as it was. */
bool lamprey_imports_store(const struct dl_phdr_info *object, void **slot, void *value);

/* The name of a library that the object is linked against, or NULL past the last. */
const char *lamprey_object_needs(const struct dl_phdr_info *object, int index);

/* The loaded segment that holds the address, or NULL. */
const Elf64_Phdr *lamprey_object_segment(const struct dl_phdr_info *object, uintptr_t address);
bool lamprey_object_contains(const struct dl_phdr_info *object, const void *address);

#endif
