#ifndef LAMPREY_NCCL_STATS_NAME_H
#define LAMPREY_NCCL_STATS_NAME_H

/*
 * This process's file for a LAMPREY_STATS_FILE, to be freed; or NULL, with errno set. It is
 * absolute, since the program may change its folder.
 */
char *lamprey_stats_name(const char *pattern, const char *host);

#endif
