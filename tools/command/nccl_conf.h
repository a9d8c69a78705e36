/* NCCL's files of variables, which count where the environment has none of that name. */
#ifndef LAMPREY_TOOLS_NCCL_CONF_H
#define LAMPREY_TOOLS_NCCL_CONF_H

/* The variable as NCCL will see it, or NULL if it is unset or empty. Never freed. */
const char *nccl_conf_get(const char *name);

#endif
