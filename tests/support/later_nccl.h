/* Functions of NCCLs after 2.28.3. They are weak, so that the tests build and start with any. */
#ifndef LAMPREY_TESTS_LATER_NCCL_H
#define LAMPREY_TESTS_LATER_NCCL_H

#include <nccl.h>

#ifndef NCCL_REVOKE_DEFAULT
ncclResult_t ncclCommRevoke(ncclComm_t comm, int revokeFlags);
#endif

#if NCCL_VERSION_CODE < 22902
ncclResult_t ncclCommGetUniqueId(ncclComm_t comm, ncclUniqueId *uniqueId);
ncclResult_t ncclCommGrow(ncclComm_t comm, int nRanks, const ncclUniqueId *uniqueId, int rank,
                          ncclComm_t *newcomm, ncclConfig_t *config);
#endif

#ifndef NCCL_SUSPEND_MEM
#define NCCL_SUSPEND_MEM 0x01
ncclResult_t ncclCommSuspend(ncclComm_t comm, int flags);
ncclResult_t ncclCommResume(ncclComm_t comm);
#endif

#pragma weak ncclCommRevoke
#pragma weak ncclCommGetUniqueId
#pragma weak ncclCommGrow
#pragma weak ncclCommSuspend
#pragma weak ncclCommResume

#endif
