# shellcheck shell=bash
# What the tests that need a GPU share.
# shellcheck disable=SC2154

# shellcheck source=tests/support/tap.sh
source "$top_srcdir/tests/support/tap.sh"
# shellcheck source=scripts/ranks.sh
source "$top_srcdir/scripts/ranks.sh"

# One of these tests at a time has the GPUs, also under make -j.
exec 9>"$top_builddir/tests/gpu.lock"
flock 9
read_machine

# usage: can_run NAME RANKS
# If not, reports NAME as skipped; or as failed, under REQUIRE_GPU=1.
can_run() {
    local why
    why=$(why_not_ranks "$2")
    if [[ -z $why ]]; then
        return 0
    elif [[ ${REQUIRE_GPU:-} == 1 ]]; then
        tap_fail "$1: REQUIRE_GPU=1, but $why"
    else
        tap_skip "$1" "$why"
    fi
    return 1
}

run_scenarios=$top_builddir/tests/gpu/run_scenarios
scenario_command=("$run_scenarios")

# usage: check_scenarios HOW RANKS NAME...
# One job of scenario_command runs them all; after a failure, a new job takes the rest.
check_scenarios() {
    local how="in $2 process(es)${1:+, $1}" ranks=$2 output status
    shift 2
    while (($# > 0)); do
        output=$(run_ranks 900 "$ranks" "${scenario_command[@]}" "$@")
        status=$?
        echo "$output" >&2
        while (($# > 0)) && grep -qx "passed $1" <<<"$output"; do
            tap_pass "$1 $how"
            shift
        done
        if (($# > 0)); then
            tap_fail "$1 $how (status $status)"
            shift
        elif ((status != 0)); then
            tap_fail "a clean exit $how (status $status)"
        fi
    done
}

# usage: check_twice HOW PROCESSES RANKS 'NAME...' VARIABLE=VALUE...
# On stock NCCL, and then with the plugin.
check_twice() {
    local names
    read -ra names <<<"$4"
    can_run "$4 at $3 ranks${1:+, $1}" "$3" || return
    scenario_command=(env "${@:5}" "$run_scenarios" --stock)
    check_scenarios "${1:+$1, }on stock NCCL" "$2" "${names[@]}"
    scenario_command=(env "${@:5}" "$run_scenarios")
    check_scenarios "$1" "$2" "${names[@]}"
}
