/*
 * An endless series of calls, on which all ranks agree. Each rank is a process. A model defines
 * choose_call(call), which picks a byte that describes one.
 */
#include "common.pml"

#define rank _pid
#define NEXT ((rank + 1) % RANKS)
#define PREVIOUS ((rank + 2) % RANKS)

/* Nothing but the protocol keeps a rank from call n + LEAD while a peer is in n. */
#ifndef LEAD
#define LEAD 2
#endif
chan coming[RANKS] = [LEAD] of { byte };

/* The first rank to reach a call picks it for all. */
inline begin_call(call) {
    if
    :: nempty(coming[rank])
    :: empty(coming[rank]) && nfull(coming[NEXT]) && nfull(coming[PREVIOUS]) ->
        choose_call(call);
        coming[rank]!call;
        coming[NEXT]!call;
        coming[PREVIOUS]!call
    fi;
    coming[rank]?call
}
