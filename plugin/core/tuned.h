/* Whether a team goes by its ranks' tuning files. */
#ifndef LAMPREY_CORE_TUNED_H
#define LAMPREY_CORE_TUNED_H

#include "plugin/core/limits.h"
#include "plugin/core/meeting.h"

/*
 * All ranks call it, each with its own `path` or "". If every file fits the hardware and all give
 * the same limits, those replace *limits; otherwise the user is told. False if the meeting failed.
 */
bool lamprey_tuned_agree(struct lamprey_meeting *meeting, const char *path, CUdevice device,
                         enum lamprey_link link, struct lamprey_limits *limits,
                         struct lamprey_reason *why);

#endif
