#include "plugin/nccl/stats_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/thread.h"
#include "plugin/nccl/stats_json.h"
#include "plugin/nccl/stats_name.h"

enum { PERIOD_SECONDS = 2, MOST_ENDED = 256 };

/* 0 before the first communicator. A forked child has a copy of all this, and must not use it. */
static _Atomic pid_t owner;

/* Guards the rest, and the file. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lamprey_process_stats stats;
static char *path;
static size_t living;
static size_t ended;
static bool has_thread;
static bool is_exiting;

static void complain(const char *name) {
    char buffer[64];
    const char *error = strerror_r(errno, buffer, sizeof buffer);
    if (lamprey_report_is_new(__FILE__))
        lamprey_report("cannot write LAMPREY_STATS_FILE \"%.300s\": %s", name, error);
}

static bool write_new(const char *name) {
    /* Exclusively, so that nobody's link in a shared folder is followed. */
    unlink(name);
    const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    char *text = NULL;
    size_t length = 0;
    /* In memory, since a child that is forked now would flush its copy of a file's buffer. */
    FILE *memory = descriptor >= 0 ? open_memstream(&text, &length) : NULL;
    if (memory != NULL)
        lamprey_stats_json(memory, &stats);
    bool is_written = memory != NULL && (ferror(memory) | fclose(memory)) == 0;
    for (ssize_t done = 0, part = 0; is_written && (size_t)done < length; done += part)
        is_written = (part = TEMP_FAILURE_RETRY(write(descriptor, text + done, length - done))) > 0;
    free(text);
    return descriptor >= 0 && close(descriptor) == 0 && is_written;
}

/* After a failure the previous file stays, and the next period tries again. */
static void replace_file(void) {
    for (struct lamprey_stats_entry *entry = stats.entries; entry != NULL; entry = entry->next)
        if (entry->comm != NULL)
            lamprey_summary_take(entry->comm, &entry->summary);
    char *draft;
    if (asprintf(&draft, "%s.new", path) < 0)
        return;
    if (!write_new(draft) || rename(draft, path) != 0) {
        complain(path);
        unlink(draft);
    }
    free(draft);
}

static void *keep_writing(void *unused) {
    pthread_setname_np(pthread_self(), "lamprey stats");
    for (bool goes_on = true; goes_on;) {
        sleep(PERIOD_SECONDS);
        pthread_mutex_lock(&lock);
        goes_on = has_thread = living > 0 && !is_exiting;
        if (goes_on)
            replace_file();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void add(struct lamprey_comm *comm, const char *pattern) {
    if (path == NULL) {
        gethostname(stats.host, sizeof stats.host - 1);
        path = lamprey_stats_name(pattern, stats.host);
    }
    struct lamprey_stats_entry **link = &stats.entries;
    while (*link != NULL)
        link = &(*link)->next;
    if (path == NULL || (*link = calloc(1, sizeof **link)) == NULL) {
        complain(pattern);
        return;
    }
    (*link)->comm = comm;
    living++;
    replace_file();

    pthread_t thread;
    if (has_thread)
        return;
    has_thread = lamprey_thread_start(&thread, keep_writing, NULL);
    if (has_thread)
        pthread_detach(thread);
    else
        lamprey_report(
            "starting a thread failed, so LAMPREY_STATS_FILE is written only at the end");
}

void lamprey_stats_file_add(struct lamprey_comm *comm, const char *pattern) {
    pid_t earlier = 0;
    /* Pairs with the load in is_owner. */
    if (!atomic_compare_exchange_strong(&owner, &earlier, getpid()) && earlier != getpid())
        return;
    pthread_mutex_lock(&lock);
    add(comm, pattern);
    pthread_mutex_unlock(&lock);
}

static bool is_owner(void) {
    /* Pairs with the swap in lamprey_stats_file_add. */
    return atomic_load(&owner) == getpid();
}

/* Its calls stay in the process's totals. */
static void leave_out_oldest_ended(void) {
    struct lamprey_stats_entry **link = &stats.entries;
    while ((*link)->comm != NULL)
        link = &(*link)->next;
    struct lamprey_stats_entry *oldest = *link;
    *link = oldest->next;
    lamprey_summary_add(&stats.of_left_out, &oldest->summary.counts);
    stats.left_out++;
    free(oldest);
}

void lamprey_stats_file_retire(struct lamprey_comm *comm) {
    if (!is_owner())
        return;
    pthread_mutex_lock(&lock);
    struct lamprey_stats_entry *entry = stats.entries;
    while (entry != NULL && entry->comm != comm)
        entry = entry->next;
    if (entry != NULL) {
        lamprey_summary_take(comm, &entry->summary);
        entry->summary.has_ended = true;
        entry->comm = NULL;
        living--;
        if (++ended > MOST_ENDED)
            leave_out_oldest_ended();
        replace_file();
    }
    pthread_mutex_unlock(&lock);
}

/* With a deadline, since a signal handler may exit on the very thread that holds the lock. */
__attribute__((destructor)) static void write_at_exit(void) {
    const struct timespec deadline = {.tv_sec = time(NULL) + PERIOD_SECONDS};
    if (!is_owner() || pthread_mutex_timedlock(&lock, &deadline) != 0)
        return;
    is_exiting = true;
    if (living > 0)
        replace_file();
    pthread_mutex_unlock(&lock);
}
