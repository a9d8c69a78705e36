/*
 * NCCL's abort joins its proxy thread, which sleeps 500 ms at a time, and once more after it has
 * seen the abort flag. That alone can take a second, so we cut the last sleep short.
 */
#ifndef LAMPREY_NCCL_PROXY_H
#define LAMPREY_NCCL_PROXY_H

/* For the next second, the sleeps that NCCL's proxy threads begin are short. From any thread. */
void lamprey_proxy_hurry(void);

#endif
