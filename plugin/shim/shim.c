/*
 * lamprey/libnccl.so.2, for programs that look NCCL's functions up in a library of their choice.
 * Every function leads to the plugin's wrapper or to the real NCCL.
 */
#include "plugin/nccl/export.h"

/* All of NCCL 2.32. Later ones are found in the real NCCL, if that was loaded before us. */
/* clang-format off */
#define FUNCTIONS(X) \
    X(AllGather) X(AllGatherConfig) X(AllReduce) X(AllReduceConfig) X(AlltoAll)                    \
    X(AlltoAllConfig) X(Bcast) X(Broadcast) X(BroadcastConfig) X(CommAbort) X(CommCount)           \
    X(CommCuDevice) X(CommDeregister) X(CommDestroy) X(CommFinalize) X(CommGetAsyncError)          \
    X(CommGetUniqueId) X(CommGrow) X(CommInitAll) X(CommInitRank) X(CommInitRankConfig)            \
    X(CommInitRankScalable) X(CommMemStats) X(CommQueryProperties) X(CommRegister) X(CommResume)   \
    X(CommRevoke) X(CommShrink) X(CommSplit) X(CommSuspend) X(CommUserRank)                        \
    X(CommWindowDeregister) X(CommWindowRegister) X(DevCommCreate) X(DevCommDestroy) X(Gather)     \
    X(GatherConfig) X(GetCftDeviceLeInfo) X(GetErrorString) X(GetLastError)                        \
    X(GetLsaDevicePointer) X(GetLsaMultimemDevicePointer) X(GetMultimemDeviceLeInfo)               \
    X(GetMultimemDevicePointer) X(GetPeerDeviceLeInfo) X(GetPeerDevicePointer) X(GetUniqueId)      \
    X(GetVersion) X(GinBarrierCreateRequirement) X(GinInboxA2ACreateRequirement)                   \
    X(GinOutboxCreateRequirement) X(GroupEnd) X(GroupSimulateEnd) X(GroupStart)                    \
    X(LLA2ACalcSlots) X(LLA2ACreateRequirement) X(LsaBarrierCreateRequirement) X(MemAlloc)         \
    X(MemFree) X(ParamBind) X(ParamDumpAll) X(ParamGet) X(ParamGetAllParameterKeys)                \
    X(ParamGetI16) X(ParamGetI32) X(ParamGetI64) X(ParamGetI8) X(ParamGetParameter)                \
    X(ParamGetStr) X(ParamGetU16) X(ParamGetU32) X(ParamGetU64) X(ParamGetU8) X(PutSignal)         \
    X(Recv) X(RedOpCreatePreMulSum) X(RedOpDestroy) X(Reduce) X(ReduceConfig) X(ReduceScatter)     \
    X(ReduceScatterConfig) X(ResetDebugInit) X(ResetDebugInitInternal) X(Scatter)                  \
    X(ScatterConfig) X(Send) X(SetEncryption) X(Signal) X(TeamCft) X(TeamCftMultimem) X(TeamLsa)   \
    X(TeamRail) X(TeamRankToLsa) X(TeamRankToWorld) X(TeamWorld) X(WaitSignal) X(WinGetUserPtr)
/* clang-format on */

#define EXPORT_BOTH_NAMES(name) LAMPREY_EXPORT(nccl##name) LAMPREY_EXPORT(pnccl##name)
FUNCTIONS(EXPORT_BOTH_NAMES)

/* How the plugin tells this library from a real NCCL. */
LAMPREY_PUBLIC const char lamprey_shim = 1;

__attribute__((constructor)) static void nominate(void) {
    lamprey_nominate();
}
