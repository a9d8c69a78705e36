# shellcheck shell=bash
# What the tests under sanitizers share.
# shellcheck source=tests/support/tap.sh
source "${top_srcdir:?}/tests/support/tap.sh"

unset "${!NCCL_@}" "${!LAMPREY_@}" LD_PRELOAD LSAN_OPTIONS
# shellcheck disable=SC2034 # for those that source this
built=$top_builddir/tests/sanitized
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The runtimes need fixed parts of the address space, which wide randomisation gives away. Some
# containers forbid turning it off.
unrandomised=()
if setarch -R true 2>/dev/null; then unrandomised=(setarch -R); fi

# usage: has_runtime SOURCE COMPILER...      Whether such a program builds and starts here.
has_runtime() {
    "${@:2}" -x c -o "$scratch/trial" - <<<"$1" >&2 &&
        "${unrandomised[@]}" "$scratch/trial" -runs=0 >&2
}

# usage: build FILE...      These are no part of `make check` itself, which needs no runtime.
build() {
    make -s -C "$top_builddir" "${@/#/tests/sanitized/}"
}
