#include "tools/command/nccls.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/core/settings.h"
#include "tools/command/child.h"
#include "tools/command/complain.h"
#include "tools/command/layout.h"
#include "tools/command/variables.h"

#define SONAME "libnccl.so.2"

enum { PATIENCE_SECONDS = 30 };

const char *const nccl_origin_names[NCCL_ORIGINS] = {[NCCL_NAMED] = "LAMPREY_NCCL",
                                                     [NCCL_ON_LIBRARY_PATH] = "library path",
                                                     [NCCL_OF_PYTHON] = "python3",
                                                     [NCCL_INSTALLED_WITH_US] = "installation",
                                                     [NCCL_BUILT_WITH] = "build"};

static void load(void *data) {
    struct nccl *nccl = data;
    void *library = dlopen(nccl->path, RTLD_LAZY);
    void *get_version = library != NULL ? dlsym(library, "ncclGetVersion") : NULL;
    Dl_info file;
    if (get_version == NULL) {
        lamprey_refuse(&nccl->why_not, "%s", dlerror());
    } else if (dlsym(library, "lamprey_shim") != NULL) {
        lamprey_refuse(&nccl->why_not, "it is Lamprey's own");
    } else if (dladdr(get_version, &file) != 0) {
        snprintf(nccl->path, sizeof nccl->path, "%s", file.dli_fname);
        ((int (*)(int *))get_version)(&nccl->version);
    }
}

static bool is_same_file(const char *left, const char *right) {
    struct stat first;
    struct stat second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* NULL if there is nothing to list. Only a file that the user named is listed though it fails. */
static const struct nccl *add(struct nccls *nccls, enum nccl_origin origin, const char *path) {
    struct nccl *nccl = &nccls->items[nccls->count];
    struct child child;
    if (path == NULL || path[0] == '\0')
        return NULL;
    *nccl = (struct nccl){.origin = origin, .why_not = {"it crashes or hangs"}};
    snprintf(nccl->path, sizeof nccl->path, "%s", path);
    child_run(load, nccl, sizeof *nccl, PATIENCE_SECONDS, &child);
    if (nccl->version == 0 && origin != NCCL_NAMED)
        return NULL;
    /* Python's is listed in any case, since it says what PyTorch and JAX will get. */
    for (int i = 0; origin != NCCL_OF_PYTHON && i < nccls->count; i++)
        if (is_same_file(nccls->items[i].path, nccl->path))
            return NULL;
    nccls->count++;
    return nccl;
}

/* It imports nothing, since the current folder is on its path and may be anybody's. */
static void ask_python(void *unused) {
    (void)unused;
    execlp("python3", "python3", "-c", "import sys; print('', *sys.path, sep='\\n')", NULL);
}

static void add_pythons(struct nccls *nccls) {
    struct child child;
    child_run(ask_python, &(char){0}, 1, PATIENCE_SECONDS, &child);
    for (char *rest = child.output, *folder; (folder = strsep(&rest, "\n")) != NULL;) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/nvidia/nccl/lib/" SONAME, folder);
        if (folder[0] == '/' && access(path, F_OK) == 0) {
            add(nccls, NCCL_OF_PYTHON, path);
            return;
        }
    }
}

/* Whether the dynamic linker found it because of a variable. */
static bool was_put_on_path(const struct nccl *nccl) {
    const char *preloads = getenv("LD_PRELOAD");
    const char *folders = getenv("LD_LIBRARY_PATH");
    if (preloads != NULL && strstr(preloads, nccl->path) != NULL)
        return true;
    for (const char *at = folders; at != NULL; at = strchr(at, ':')) {
        char path[PATH_MAX];
        at += strspn(at, ":");
        snprintf(path, sizeof path, "%.*s/" SONAME, (int)strcspn(at, ":"), at);
        if (is_same_file(path, nccl->path))
            return true;
    }
    return false;
}

static const char *named_by_user(void) {
    static struct lamprey_settings settings;
    lamprey_settings_read(&settings);
    return settings.nccl;
}

void nccls_search(struct nccls *nccls, bool all) {
    nccls->chosen = add(nccls, NCCL_NAMED, named_by_user());
    if (nccls->chosen != NULL && !all)
        return;
    const struct nccl *on_path = add(nccls, NCCL_ON_LIBRARY_PATH, SONAME);
    if (nccls->chosen == NULL && on_path != NULL && was_put_on_path(on_path))
        nccls->chosen = on_path;
    const bool is_users_choice = nccls->chosen != NULL;
    if (is_users_choice && !all)
        return;
    add_pythons(nccls);
    add(nccls, NCCL_INSTALLED_WITH_US, layout_find("lamprey/nccl/" SONAME));
    add(nccls, NCCL_BUILT_WITH, NCCL_LIBDIR[0] != '\0' ? NCCL_LIBDIR "/" SONAME : NULL);
    for (int i = 0; !is_users_choice && i < nccls->count; i++)
        if (nccls->chosen == NULL || nccls->items[i].version > nccls->chosen->version)
            nccls->chosen = &nccls->items[i];
}

/* By its folder where that will do, so that the programs which measure starts do not load it. */
static void make_findable(const struct nccl *nccl) {
    const char *name = basename(nccl->path);
    const bool has_soname = name != nccl->path && strcmp(name, SONAME) == 0;
    const char *variable = has_soname ? "LD_LIBRARY_PATH" : "LD_PRELOAD";
    const char *entry = has_soname ? strndup(nccl->path, (size_t)(name - nccl->path)) : nccl->path;
    const char *list = entry != NULL ? variables_prepend(variable, entry) : NULL;
    if (list == NULL || setenv(variable, list, 1) != 0)
        complain(EXIT_FAILURE, "%s cannot hold \"%.200s\"", variable, nccl->path);
}

void nccls_become_measure(const struct nccl *nccl, char **argv) {
    const char *measure = layout_require(MEASURE_FILE, EXIT_FAILURE);
    if (nccl->origin != NCCL_ON_LIBRARY_PATH)
        make_findable(nccl);
    execv(measure, argv);
    complain(EXIT_FAILURE, "cannot run %s: %s", measure, strerror(errno));
}
