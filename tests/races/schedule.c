#include "tests/races/schedule.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/races/transit.h"

enum { MOST_THREADS = 256 };

struct thread {
    _Atomic uint32_t has_turn;
    uint32_t rank;
    const uint32_t *awaited; /* NULL unless it waits */
    uint32_t wanted;
    uint32_t arrivals_before_poll;
    bool is_slow; /* it runs only while the others cannot */
    bool has_left;
};

/* Only the thread whose turn it is touches these. */
static struct thread threads[MOST_THREADS];
static unsigned thread_count;
static unsigned threads_left;
static uint32_t rank_count;
static void (*end_polls)(void);
static bool has_stalled;

static _Thread_local struct thread *self;

static _Noreturn void fail(const char *why) {
    fprintf(stderr, "schedule: %s\n", why);
    _exit(EXIT_FAILURE);
}

static unsigned below(size_t limit) {
    return (unsigned)((size_t)lrand48() % limit);
}

/* Not a lock or a semaphore, which ThreadSanitizer would intercept. */
static void give_turn(struct thread *thread) {
    /* Pairs with the exchange in await_turn. */
    atomic_store(&thread->has_turn, 1);
    syscall(SYS_futex, &thread->has_turn, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void await_turn(void) {
    /* Pairs with the store in give_turn. */
    while (atomic_exchange(&self->has_turn, 0) == 0)
        syscall(SYS_futex, &self->has_turn, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

/* Holding back a rank lets its peers run as far ahead as the protocol allows. */
static void choose_slow_threads(void) {
    const uint32_t slow_rank_or_none = below(rank_count + 1);
    for (unsigned number = 0; number < thread_count; number++)
        threads[number].is_slow = threads[number].rank == slow_rank_or_none || below(8) == 0;
}

static bool can_run(const struct thread *thread) {
    return !thread->has_left && (thread->awaited == NULL || *thread->awaited >= thread->wanted);
}

static struct thread *any_that_can_run(bool slow) {
    struct thread *ready[MOST_THREADS];
    unsigned count = 0;
    for (unsigned number = 0; number < thread_count; number++)
        if (threads[number].is_slow == slow && can_run(&threads[number]))
            ready[count++] = &threads[number];
    return count == 0 ? NULL : ready[below(count)];
}

static void end_stall(void) {
    if (has_stalled)
        fail("threads wait for something that the stop words do not end");
    has_stalled = true;
    end_polls();
    for (uint32_t rank = 0; rank < rank_count; rank++)
        transit_count_arrival(rank);
}

static struct thread *choose_next(void) {
    if (below(8 * thread_count) == 0)
        choose_slow_threads();
    transit_land(below(4));
    for (;;) {
        struct thread *next = any_that_can_run(false);
        if (next == NULL && (transit_words() == 0 || below(4) == 0))
            next = any_that_can_run(true);
        if (next != NULL)
            return next;
        if (transit_words() != 0)
            transit_land(1 + below(transit_words()));
        else
            end_stall();
    }
}

static void switch_threads(void) {
    struct thread *next = choose_next();
    if (next != self) {
        give_turn(next);
        await_turn();
    }
}

/* Only for speed: waking another core costs more than a turn. */
static void stay_on_this_core(void) {
    cpu_set_t cores = {0};
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

void schedule_init(uint32_t seed, uint32_t ranks, void (*on_stall)(void)) {
    srand48(seed);
    rank_count = ranks;
    end_polls = on_stall;
    stay_on_this_core();
}

unsigned schedule_add(uint32_t rank) {
    if (thread_count == MOST_THREADS)
        fail("too many threads");
    threads[thread_count].rank = rank;
    return thread_count++;
}

void schedule_start(void) {
    choose_slow_threads();
    give_turn(choose_next());
}

void schedule_enter(unsigned number) {
    self = &threads[number];
    await_turn();
}

void schedule_leave(void) {
    self->has_left = true;
    if (++threads_left < thread_count)
        give_turn(choose_next());
}

void schedule_sometimes_switch(void) {
    if (!has_stalled && below(16) == 0)
        switch_threads();
}

void schedule_await(const uint32_t *count, uint32_t wanted) {
    self->awaited = count;
    self->wanted = wanted;
    switch_threads();
    self->awaited = NULL;
}

void schedule_after_failed_poll(void) {
    const uint32_t *arrivals = transit_arrivals(self->rank);
    if (!has_stalled)
        schedule_await(arrivals, self->arrivals_before_poll + 1);
    self->arrivals_before_poll = *arrivals;
}

bool schedule_has_stalled(void) {
    return has_stalled;
}
