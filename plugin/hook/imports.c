#include "plugin/hook/imports.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT, GLOBAL_DATA = R_X86_64_GLOB_DAT, ABSOLUTE = R_X86_64_64 };
#elif defined(__aarch64__)
enum {
    JUMP_SLOT = R_AARCH64_JUMP_SLOT,
    GLOBAL_DATA = R_AARCH64_GLOB_DAT,
    ABSOLUTE = R_AARCH64_ABS64
};
#else
#error "rebinding is written for x86-64 and AArch64"
#endif

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, Elf64_Word type) {
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

const Elf64_Phdr *lamprey_object_segment(const struct dl_phdr_info *object, uintptr_t address) {
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool lamprey_object_contains(const struct dl_phdr_info *object, const void *address) {
    return lamprey_object_segment(object, (uintptr_t)address) != NULL;
}

static const Elf64_Dyn *dynamic_entries(const struct dl_phdr_info *object) {
    static const Elf64_Dyn none = {.d_tag = DT_NULL};
    const Elf64_Phdr *dynamic = find_segment(object, PT_DYNAMIC);
    return dynamic != NULL ? (const Elf64_Dyn *)(object->dlpi_addr + dynamic->p_vaddr) : &none;
}

static uintptr_t dynamic_value(const Elf64_Dyn *entries, Elf64_Sxword tag) {
    for (; entries->d_tag != DT_NULL; entries++)
        if (entries->d_tag == tag)
            return entries->d_un.d_val;
    return 0;
}

/* The dynamic linker relocates these entries in place, except where they are read-only. */
static const void *dynamic_table(const struct dl_phdr_info *object, const Elf64_Dyn *entries,
                                 Elf64_Sxword tag) {
    const uintptr_t value = dynamic_value(entries, tag);
    if (value == 0)
        return NULL;
    return (const void *)(lamprey_object_segment(object, value) != NULL
                              ? value
                              : object->dlpi_addr + value);
}

const char *lamprey_object_needs(const struct dl_phdr_info *object, int index) {
    const Elf64_Dyn *entries = dynamic_entries(object);
    const char *names = dynamic_table(object, entries, DT_STRTAB);
    for (; entries->d_tag != DT_NULL; entries++)
        if (entries->d_tag == DT_NEEDED && index-- == 0)
            return names + entries->d_un.d_val;
    return NULL;
}

void lamprey_imports_visit(const struct dl_phdr_info *object,
                           void (*visit)(const struct lamprey_import *import, void *context),
                           void *context) {
    const Elf64_Dyn *entries = dynamic_entries(object);
    const Elf64_Sym *symbols = dynamic_table(object, entries, DT_SYMTAB);
    const char *names = dynamic_table(object, entries, DT_STRTAB);
    if (symbols == NULL || names == NULL)
        return;

    /* Calls through the PLT are in one table; -fno-plt calls and taken addresses in the other. */
    static const Elf64_Sxword tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (size_t table = 0; table < sizeof tables / sizeof tables[0]; table++) {
        const Elf64_Rela *relocations = dynamic_table(object, entries, tables[table][0]);
        const size_t count = dynamic_value(entries, tables[table][1]) / sizeof *relocations;
        for (size_t i = 0; relocations != NULL && i < count; i++) {
            const Elf64_Rela *relocation = &relocations[i];
            const uint32_t type = ELF64_R_TYPE(relocation->r_info);
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
            if ((type != JUMP_SLOT && type != GLOBAL_DATA && type != ABSOLUTE) ||
                symbol->st_shndx != SHN_UNDEF)
                continue;
            visit(&(struct lamprey_import){names + symbol->st_name,
                                           (void **)(object->dlpi_addr + relocation->r_offset),
                                           type == ABSOLUTE},
                  context);
        }
    }
}

/* The dynamic linker seals only the whole pages of a RELRO segment. */
static bool is_sealed(const struct dl_phdr_info *object, uintptr_t page, uintptr_t page_mask) {
    const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO);
    if (relro == NULL)
        return false;
    const uintptr_t start = object->dlpi_addr + relro->p_vaddr;
    return page >= (start & page_mask) && page < ((start + relro->p_memsz) & page_mask);
}

bool lamprey_imports_store(const struct dl_phdr_info *object, void **slot, void *value) {
    const Elf64_Phdr *segment = lamprey_object_segment(object, (uintptr_t)slot);
    if (segment == NULL || (segment->p_flags & PF_W) == 0)
        return false;
    const uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    const uintptr_t page = (uintptr_t)slot & ~(page_bytes - 1);
    const bool sealed = is_sealed(object, page, ~(page_bytes - 1));
    if (sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return false;
    /* Pairs with the load in another thread's call through the slot, which gets old or new. */
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (sealed)
        mprotect((void *)page, page_bytes, PROT_READ);
    return true;
}
