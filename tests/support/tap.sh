# shellcheck shell=bash
# TAP output for the script tests. `make check` sets top_srcdir and top_builddir.

: "${top_srcdir:?run this through make check}" "${top_builddir:?}"
tap_count=0

tap_pass() {
    echo "ok $((++tap_count)) - $1"
}

tap_fail() {
    echo "not ok $((++tap_count)) - $1"
}

tap_skip() {
    echo "ok $((++tap_count)) - $1 # SKIP $2"
}

# usage: tap_check NAME COMMAND...
tap_check() {
    if "${@:2}" >&2; then tap_pass "$1"; else tap_fail "$1"; fi
}

tap_done() {
    echo "1..$tap_count"
}
