# shellcheck shell=bash
# Starts Open MPI ranks on this machine's GPUs with the plugin of a build tree. To be sourced, with
# top_builddir, MPIRUN and NCCL_LIBDIR set.
# shellcheck disable=SC2154

# The first NCCL that lets ranks share a GPU, and the first that the plugin accelerates.
readonly NCCL_FOR_SHARING=23000 NCCL_FOR_PLUGIN=22803

declare -A machine

# Fills `machine` with what tools/machine says.
read_machine() {
    local name value
    export LD_LIBRARY_PATH=$top_builddir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}${NCCL_LIBDIR:+:$NCCL_LIBDIR}
    machine=([gpus]=0 [why]="tools/machine failed")
    while read -r name value; do
        machine[$name]=$value
    done < <("$top_builddir/tools/machine")
}

# Prints why $1 ranks cannot take the fast path here, or nothing.
why_not_ranks() {
    local ranks=$1 pcie=${LAMPREY_PCIE:-}
    if ((machine[gpus] == 0)); then
        echo "no GPU: ${machine[why]}"
    elif [[ -n ${WHY_NO_RANKS:-} ]]; then
        echo "$WHY_NO_RANKS"
    elif ((machine[nccl] < NCCL_FOR_PLUGIN)); then
        echo "NCCL 2.28.3 or later does not load"
    elif ((ranks > machine[gpus] && machine[nccl] < NCCL_FOR_SHARING)); then
        echo "$ranks ranks on ${machine[gpus]} GPU(s) need NCCL 2.30 or later"
    elif [[ ${machine[link$ranks]} == none ]]; then
        echo "the GPUs have no peer access"
    elif [[ ${machine[link$ranks]} == pcie && ! ${pcie,,} =~ ^(1|true|on|yes)$ ]]; then
        echo "the GPUs are PCIe peers, and LAMPREY_PCIE=1 is not set"
    fi
}

stop_mps() {
    echo "quit -t 10" | nvidia-cuda-mps-control >/dev/null
    rm -rf "$CUDA_MPS_PIPE_DIRECTORY"
}

# Processes that share a GPU take turns on it, milliseconds apart, unless they go through MPS.
# This daemon is private, changes no device setting, and ends with the calling shell.
start_mps() {
    [[ -z ${CUDA_MPS_PIPE_DIRECTORY:-} ]] || return 0
    if ! command -v nvidia-cuda-mps-control >/dev/null; then
        echo "nvidia-cuda-mps-control is missing, so ranks that share a GPU will be slow" >&2
        return 0
    fi
    CUDA_MPS_PIPE_DIRECTORY=$(mktemp -d)
    export CUDA_MPS_PIPE_DIRECTORY CUDA_MPS_LOG_DIRECTORY=$CUDA_MPS_PIPE_DIRECTORY
    trap stop_mps EXIT
    nvidia-cuda-mps-control -d 9>&-
}

# usage: run_ranks SECONDS RANKS COMMAND...
# Each job gets an MPS daemon of its own, since a rank that is killed can leave one unusable.
# WITHOUT_MPS=1 is for jobs that kill or pause a rank on purpose, or run under a debugging tool.
run_ranks() (
    seconds=$1 ranks=$2
    shift 2
    export NCCL_TUNER_PLUGIN=lamprey NCCL_SOCKET_IFNAME=lo
    if ((ranks > machine[gpus])); then
        [[ -n ${WITHOUT_MPS:-} ]] || start_mps
        export NCCL_MULTI_RANK_GPU_ENABLE=1
        # NCCL needs the blocks of all ranks on the GPU together.
        ((ranks <= 2)) || export NCCL_MAX_CTAS=$((64 / ranks))
    fi
    # mpirun puts its own folders first on both paths, which could swap the Python or the NCCL.
    timeout --foreground --kill-after=10 "$seconds" \
        "$MPIRUN" --allow-run-as-root --oversubscribe --bind-to none -np "$ranks" \
        --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
        env "PATH=$PATH" "LD_LIBRARY_PATH=$LD_LIBRARY_PATH" "$@" </dev/null
)
