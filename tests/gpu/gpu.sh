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
