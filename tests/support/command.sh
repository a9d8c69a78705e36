# shellcheck shell=bash
# Runs the lamprey command in an empty folder, on the stand-in or on a GPU.
# shellcheck disable=SC2154

# shellcheck source=tests/support/counts.sh
source "$top_srcdir/tests/support/counts.sh"
cd "$scratch" || exit
launcher=() lamprey=$top_builddir/bin/lamprey

# usage: exits_with STATUS ARGUMENTS...
exits_with() {
    timeout 300 "${launcher[@]}" "$lamprey" "${@:2}" >"$log" 2>&1 </dev/null
    local status=$?
    cat "$log"
    ((status == $1))
}

# usage: says STATUS TEXT ARGUMENTS...
says() {
    exits_with "$1" "${@:3}" && grep -qF -- "$2" "$log"
}

# usage: with VARIABLE=VALUE COMMAND...
with() (
    export "${1?}"
    "${@:2}"
)

# The machine may have other problems, such as an old NCCL of Python's.
doctor_passes() {
    "$lamprey" doctor >"$log"
    cat "$log"
    said 1 "passed: every sum was right"
}

# usage: wrote_results RANKS...
wrote_results() {
    python3 "$top_srcdir/tests/support/check_bench.py" lamprey-bench.{json,svg} "$@" &&
        rm lamprey-bench.{json,svg}
}

quickly=(--runs 2 --calls 2)

# Whatever limits the timings give, the plugin must take the file.
tunes() {
    exits_with 0 tune "$@" --sizes 1K,8K "${quickly[@]}" --output tuned &&
        sed -i 's/^lamport-one-shot.*/lamport-one-shot = 2K/; s/^lamport-two.*/lamport-two-shot = 8K/' tuned &&
        LAMPREY_TUNING=tuned exits_with 0 bench "$@" --sizes 2K,4K,16K --types fp32 --modes graph \
            "${quickly[@]}" &&
        said 0 ignoring && said 1 lamport-two-shot && said 1 delegated && wrote_results 2 && rm tuned
}
