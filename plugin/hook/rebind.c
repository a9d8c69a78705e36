#include "plugin/hook/rebind.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/hook/imports.h"
#include "plugin/hook/objects.h"

/* An object that imports one of the names. */
struct importer {
    struct importer *next;
    struct dl_phdr_info object;
    char name[];
};

struct scan {
    const struct lamprey_rebinding *table;
    size_t count;
    struct importer *importers;
    /* About the object being visited. */
    const struct dl_phdr_info *object;
    bool imports_any;
    bool refused;
};

static const struct lamprey_rebinding *find_row(const struct scan *scan, const char *name) {
    for (size_t i = 0; i < scan->count; i++)
        if (name[0] == scan->table[i].name[0] && scan->table[i].original != NULL &&
            strcmp(name, scan->table[i].name) == 0)
            return &scan->table[i];
    return NULL;
}

static void note_import(const struct lamprey_import *import, void *context) {
    struct scan *scan = context;
    scan->imports_any = scan->imports_any || find_row(scan, import->name) != NULL;
}

/* Runs under the dynamic linker's lock, so it must not call back into it. */
static int collect_importer(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct scan *scan = context;
    for (size_t i = 0; i < scan->count; i++)
        if (lamprey_object_contains(object, scan->table[i].original) ||
            lamprey_object_contains(object, scan->table[i].replacement))
            return 0;
    scan->imports_any = false;
    lamprey_imports_visit(object, note_import, scan);
    if (!scan->imports_any)
        return 0;

    const size_t name_bytes = strlen(object->dlpi_name) + 1;
    struct importer *importer = malloc(sizeof *importer + name_bytes);
    if (importer == NULL)
        return 0;
    importer->next = scan->importers;
    importer->object = (struct dl_phdr_info){.dlpi_addr = object->dlpi_addr,
                                             .dlpi_phdr = object->dlpi_phdr,
                                             .dlpi_phnum = object->dlpi_phnum};
    memcpy(importer->name, object->dlpi_name, name_bytes);
    scan->importers = importer;
    return 0;
}

/* False for a lazy stub, and for the PLT entry that a non-PIE program uses as an address. */
static bool is_definition(const void *address) {
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    return dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) != 0 && symbol != NULL &&
           info.dli_saddr == address && symbol->st_shndx != SHN_UNDEF;
}

static void *definition_in(const char *object_name, const char *name) {
    void *found = lamprey_symbol_of(object_name, name);
    return found != NULL && is_definition(found) ? found : NULL;
}

/* Where a slot leads, or will on its first call. NULL when nothing says. */
static void *target_of(const struct scan *scan, const struct lamprey_import *import) {
    if (is_definition(*import->slot))
        return *import->slot;
    /* Not RTLD_DEFAULT, which would also find this library's own exports. */
    void *target = definition_in("", import->name);
    const char *needed;
    for (int i = 0; target == NULL && (needed = lamprey_object_needs(scan->object, i)) != NULL; i++)
        target = definition_in(needed, import->name);
    return target;
}

static void check_import(const struct lamprey_import *import, void *context) {
    struct scan *scan = context;
    const struct lamprey_rebinding *row = find_row(scan, import->name);
    if (row == NULL || scan->refused)
        return;
    /* An earlier call may have had other replacements, but from the same object. */
    if (lamprey_in_same_object(*import->slot, row->replacement)) {
        scan->refused = true;
    } else if (!import->is_variable) {
        const void *target = target_of(scan, import);
        scan->refused = target != NULL && target != row->original;
    }
}

static void patch_import(const struct lamprey_import *import, void *context) {
    struct scan *scan = context;
    const struct lamprey_rebinding *row = find_row(scan, import->name);
    if (row == NULL || (import->is_variable && *import->slot != row->original))
        return;
    scan->refused |= !lamprey_imports_store(scan->object, import->slot, row->replacement);
}

static bool rebind_importer(struct scan *scan, const struct importer *importer) {
    /* The handle waits for an object that is still loading, and keeps it from being unloaded. */
    void *handle =
        dlopen(importer->name[0] != '\0' ? importer->name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
        return false;
    struct link_map *map;
    scan->object = &importer->object;
    scan->refused =
        dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0 || map->l_addr != scan->object->dlpi_addr;
    if (!scan->refused)
        lamprey_imports_visit(scan->object, check_import, scan);
    if (!scan->refused)
        lamprey_imports_visit(scan->object, patch_import, scan);
    dlclose(handle);
    return !scan->refused;
}

size_t lamprey_rebind(const struct lamprey_rebinding *table, size_t count) {
    struct scan scan = {.table = table, .count = count};
    dl_iterate_phdr(collect_importer, &scan);

    size_t rebound = 0;
    while (scan.importers != NULL) {
        struct importer *importer = scan.importers;
        scan.importers = importer->next;
        rebound += rebind_importer(&scan, importer);
        free(importer);
    }
    return rebound;
}
