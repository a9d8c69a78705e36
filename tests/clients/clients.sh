# shellcheck shell=bash
# What the tests of real clients share.

# shellcheck source=tests/gpu/gpu.sh
source "${top_srcdir:?}/tests/gpu/gpu.sh"
# shellcheck source=tests/support/counts.sh
source "$top_srcdir/tests/support/counts.sh"

# A client's own NCCL may be too old to let ranks share a GPU.
sharing_nccl() {
    (($1 <= machine[gpus])) || echo "${machine[nccl_file]}"
}

# NCCL before 2.30 lets ranks share a GPU only as hosts of their own, which one_node.c then hides.
# shellcheck disable=SC2016,SC2034 # expanded by each rank's shell; for those that source this
as_hosts=(sh -c 'NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK exec "$@"' sh)
# shellcheck disable=SC2034
one_node=NCCL_TUNER_PLUGIN=$fixtures/libone_node.so

# usage: has_module NAME MODULE      If not, reports NAME as skipped.
has_module() {
    python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' \
        "$2" 2>/dev/null && return
    tap_skip "$1" "python3 has no $2"
    return 1
}

# usage: client COUNTS RANKS ARGUMENTS_OF_ENV...
client() {
    counts_are "$1" "$2" run_ranks "${SCENARIO_SECONDS:-120}" "$2" env "${@:3}"
}

# usage: check_python NAME MODULE COUNTS RANKS PROGRAM ARGUMENTS_OF_ENV...
check_python() {
    if can_run "$1" "$4" && has_module "$1" "$2"; then
        tap_check "$1" client "$3" "$4" "${@:6}" python3 "$clients/$5" "$meeting"
    fi
}

# shellcheck disable=SC2034 # for those that source this
torch_counts="14/1 4/0 4/1 3/0 3/0 1/0"
