#include "plugin/hook/objects.h"

#include <dlfcn.h>
#include <stdio.h>

#include "plugin/hook/imports.h"

enum { SMALLEST_PAGE = 4096 };

struct address_search {
    const void *address;
    struct dl_phdr_info *object;
};

static int match_address(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const struct address_search *search = context;
    if (!lamprey_object_contains(object, search->address))
        return 0;
    *search->object = (struct dl_phdr_info){.dlpi_addr = object->dlpi_addr,
                                            .dlpi_name = object->dlpi_name,
                                            .dlpi_phdr = object->dlpi_phdr,
                                            .dlpi_phnum = object->dlpi_phnum};
    return 1;
}

bool lamprey_object_at(const void *address, struct dl_phdr_info *object) {
    return dl_iterate_phdr(match_address, &(struct address_search){address, object}) != 0;
}

struct index_search {
    int left;
    char *name;
    size_t size;
};

static int match_index(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct index_search *search = context;
    if (search->left-- > 0)
        return 0;
    snprintf(search->name, search->size, "%s", object->dlpi_name);
    return 1;
}

bool lamprey_object_name(int index, char *name, size_t size) {
    return dl_iterate_phdr(match_index, &(struct index_search){index, name, size}) != 0;
}

bool lamprey_in_same_object(const void *left, const void *right) {
    struct dl_phdr_info object;
    return lamprey_object_at(left, &object) && lamprey_object_contains(&object, right);
}

struct lamprey_range lamprey_range_around(const void *address) {
    struct dl_phdr_info object;
    if (!lamprey_object_at(address, &object))
        return (struct lamprey_range){(uintptr_t)address / SMALLEST_PAGE * SMALLEST_PAGE,
                                      SMALLEST_PAGE};
    const Elf64_Phdr *segment = lamprey_object_segment(&object, (uintptr_t)address);
    return (struct lamprey_range){object.dlpi_addr + segment->p_vaddr, segment->p_memsz};
}

void *lamprey_symbol_of(const char *object_name, const char *symbol) {
    void *handle = dlopen(object_name[0] != '\0' ? object_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
        return NULL;
    void *found = dlsym(handle, symbol);
    dlclose(handle);
    return found;
}

void *lamprey_symbol_in(const void *address, const char *symbol) {
    struct dl_phdr_info object;
    if (!lamprey_object_at(address, &object))
        return NULL;
    void *found = lamprey_symbol_of(object.dlpi_name, symbol);
    return lamprey_object_contains(&object, found) ? found : NULL;
}

void lamprey_object_pin(const void *address) {
    struct dl_phdr_info object;
    if (lamprey_object_at(address, &object) && object.dlpi_name[0] != '\0')
        dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
}
