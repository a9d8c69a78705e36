# shellcheck shell=bash
# Runs a client program, and compares the plugin's statistics with what it should have done.
# shellcheck disable=SC2154

# shellcheck disable=SC2034 # for those that source this
clients=$top_srcdir/tests/clients fixtures=$top_builddir/tests/fixtures \
    plugin=$top_builddir/libnccl-tuner-lamprey.so shim=$top_builddir/lamprey/libnccl.so.2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The folder in which a client's ranks meet, and what they wrote.
meeting=$scratch/meeting log=$scratch/log

# usage: counts_are 'FAST/DELEGATED ...' RANKS COMMAND...
# COMMAND starts all ranks. Each must report these counts, a pair for each of its communicators.
counts_are() {
    local expected=$1 ranks=$2 status got
    rm -rf "$meeting" && mkdir "$meeting"
    LAMPREY_STATS=1 PYTHONDONTWRITEBYTECODE=1 "${@:3}" >"$log" 2>&1
    status=$?
    cat "$log"
    got=$(sed -nE 's|.*lamprey: rank [0-9?]+/[0-9]+ fast=([0-9]+) delegated=([0-9]+).*|\1/\2|p' "$log")
    ((status == 0)) &&
        diff <(for ((; ranks > 0; ranks--)); do xargs -rn1 <<<"$expected"; done | sort) \
            <(xargs -rn1 <<<"$got" | sort)
}

# usage: said TIMES TEXT      About the last client's output.
said() {
    (($(grep -cF -- "$2" "$log") == $1))
}
