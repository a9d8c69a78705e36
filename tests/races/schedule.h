/*
 * Lets one thread run at a time, in an order that a seed decides. It is built without
 * ThreadSanitizer, which therefore takes no order from the turns: to it, the threads run at once.
 */
#ifndef LAMPREY_TESTS_RACES_SCHEDULE_H
#define LAMPREY_TESTS_RACES_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

/* `on_stall` must end every poll. It is called when none could ever succeed. */
void schedule_init(uint32_t seed, uint32_t ranks, void (*on_stall)(void));

/* Add all threads before schedule_start. Each passes its number to schedule_enter. */
unsigned schedule_add(uint32_t rank);
void schedule_start(void);

void schedule_enter(unsigned number);
void schedule_leave(void);

void schedule_sometimes_switch(void);

/* Returns once `count` has reached `wanted`. */
void schedule_await(const uint32_t *count, uint32_t wanted);

/* Returns once another poll of this rank's memory could see something new. */
void schedule_after_failed_poll(void);

bool schedule_has_stalled(void);

#endif
