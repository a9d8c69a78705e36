#include "plugin/nccl/library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/core/settings.h"
#include "plugin/hook/imports.h"
#include "plugin/hook/objects.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/intercept.h"

/* NCCL has a second name for each function. Libraries that only wrap it do not. */
#define NCCL_MARK "pncclGetVersion"

static bool is_lamprey(const void *address) {
    return lamprey_symbol_in(address, "lamprey_shim") != NULL ||
           lamprey_symbol_in(address, "lamprey_route") != NULL;
}

bool lamprey_library_is_nccl(const void *address) {
    return lamprey_symbol_in(address, NCCL_MARK) != NULL && !is_lamprey(address);
}

static void note_provider(const struct lamprey_import *import, void *context) {
    const void **provider = context;
    if (*provider == NULL && !import->is_variable &&
        strncmp(import->name, "nccl", strlen("nccl")) == 0 &&
        lamprey_library_is_nccl(*import->slot))
        *provider = *import->slot;
}

static void *unless_ours(void *function) {
    return function != NULL && !is_lamprey(function) ? function : NULL;
}

void *lamprey_library_expected_by(const void *caller, const char *name) {
    struct dl_phdr_info object;
    const bool is_in_object = lamprey_object_at(caller, &object);
    /* Its other imports say best which of two copies its communicators come from. */
    const void *provider = NULL;
    if (is_in_object)
        lamprey_imports_visit(&object, note_provider, &provider);
    if (provider != NULL)
        return lamprey_symbol_in(provider, name);
    void *function = unless_ours(dlsym(RTLD_NEXT, name));
    /* That is null where NCCL came in with a module, as it does under Python. */
    if (function == NULL && is_in_object)
        function = unless_ours(lamprey_symbol_of(object.dlpi_name, name));
    return function;
}

/* A library after us that defines one of our exports and is no NCCL; or NULL. */
static const void *find_interposer(void) {
#define NAME_OF(name, parameters, arguments) "nccl" #name,
    static const char *const names[] = {LAMPREY_SERVED_CALLS(NAME_OF)
                                            LAMPREY_WRAPPED_CALLS(NAME_OF)};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        const void *next = unless_ours(dlsym(RTLD_NEXT, names[i]));
        if (next != NULL && !lamprey_library_is_nccl(next))
            return next;
    }
    return NULL;
}

/* Decided once, since a group's start and end must both reach us, or neither. */
static bool has_interposer(void) {
    enum { UNKNOWN, ABSENT, PRESENT };
    static _Atomic int verdict;
    /* The load pairs with the swap, by which the first of several threads decides for all. */
    int earlier = atomic_load(&verdict);
    if (earlier != UNKNOWN)
        return earlier == PRESENT;
    struct dl_phdr_info interposer;
    const bool found = lamprey_object_at(find_interposer(), &interposer);
    if (!atomic_compare_exchange_strong(&verdict, &earlier, found ? PRESENT : ABSENT))
        return earlier == PRESENT;
    if (found)
        lamprey_report("nothing is accelerated, since that would bypass %s; put Lamprey after it "
                       "in LD_PRELOAD",
                       interposer.dlpi_name);
    return found;
}

void *lamprey_library_past_interposer(const void *caller, const char *name) {
    if (!has_interposer())
        return NULL;
    void *next = unless_ours(dlsym(RTLD_NEXT, name));
    return next != NULL ? next : lamprey_library_expected_by(caller, name);
}

/* Stays loaded if it is an NCCL. */
static const void *open_nccl(const char *file, int mode) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL | mode);
    const void *mark = library != NULL ? dlsym(library, NCCL_MARK) : NULL;
    if (mark != NULL && lamprey_library_is_nccl(mark))
        return mark;
    if (library != NULL)
        dlclose(library);
    return NULL;
}

static const void *find_loaded(void) {
    const void *nccl = NULL;
    char file[PATH_MAX];
    for (int index = 0; nccl == NULL && lamprey_object_name(index, file, sizeof file); index++)
        if (strstr(file, "libnccl") != NULL)
            nccl = open_nccl(file, RTLD_NOLOAD);
    return nccl;
}

/* Folder by folder, since the bare name would lead to our own libnccl.so.2. */
static const void *find_on_search_path(const void *caller) {
    struct dl_phdr_info object;
    const bool is_library = lamprey_object_at(caller, &object) && object.dlpi_name[0] != '\0';
    void *searcher = dlopen(is_library ? object.dlpi_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    Dl_serinfo size;
    Dl_serinfo *path = searcher != NULL && dlinfo(searcher, RTLD_DI_SERINFOSIZE, &size) == 0
                           ? malloc(size.dls_size)
                           : NULL;
    const void *nccl = NULL;
    if (path != NULL) {
        *path = size;
        const unsigned folders = dlinfo(searcher, RTLD_DI_SERINFO, path) == 0 ? path->dls_cnt : 0;
        const Dl_serpath *folder = path->dls_serpath;
        for (unsigned i = 0; nccl == NULL && i < folders; i++) {
            char file[PATH_MAX];
            snprintf(file, sizeof file, "%s/libnccl.so.2", folder[i].dls_name);
            nccl = open_nccl(file, 0);
        }
    }
    free(path);
    if (searcher != NULL)
        dlclose(searcher);
    /* These reach the folders that only ld.so.cache knows. */
    if (nccl == NULL)
        nccl = open_nccl("libnccl.so.2", 0);
    return nccl != NULL ? nccl : open_nccl("libnccl.so", 0);
}

static const void *open_named(const char *file) {
    const void *nccl = open_nccl(file, 0);
    const char *error = nccl == NULL ? dlerror() : NULL;
    if (nccl == NULL && lamprey_report_is_new(file))
        lamprey_report("LAMPREY_NCCL=\"%.200s\" is not a real NCCL%s%s", file,
                       error != NULL ? ": " : "", error != NULL ? error : "");
    return nccl;
}

static const void *find_default(const void *caller) {
    struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    const void *nccl = settings.nccl[0] != '\0' ? open_named(settings.nccl) : NULL;
    if (nccl == NULL)
        nccl = lamprey_intercept_adopted();
    if (nccl == NULL)
        nccl = find_loaded();
    if (nccl == NULL)
        nccl = find_on_search_path(caller);
    if (nccl == NULL && lamprey_report_is_new(__func__))
        lamprey_report("the real NCCL is neither loaded nor on the library path; set LAMPREY_NCCL "
                       "to its libnccl.so.2");
    return nccl;
}

const void *lamprey_library_default(const void *caller) {
    static const void *_Atomic chosen;
    /* The load pairs with the swap, by which the first of several threads decides for all. */
    const void *earlier = atomic_load(&chosen);
    if (earlier != NULL)
        return earlier;
    const void *found = find_default(caller);
    return atomic_compare_exchange_strong(&chosen, &earlier, found) ? found : earlier;
}
