#!/usr/bin/env bash
# usage: mutate.sh KERNELS COPY
# Copies the kernels and plants faults in the copy. Each sleeps unless a run names it, so one build
# serves all.
set -euo pipefail
copy=$2
rm -rf "$copy"
mkdir -p "$copy"
cp "$1"/*.cuh "$copy"
chmod u+w "$copy"/*.cuh

# usage: replace FILE OLD NEW
replace() {
    local text
    text=$(<"$copy/$1")
    if [[ $text != *"$2"* || $text == *"$2"*"$2"* ]]; then
        echo "$0: kernels/$1 must hold this exactly once: $2" >&2
        exit 1
    fi
    printf '%s\n' "${text%%"$2"*}$3${text#*"$2"}" >"$copy/$1"
}

# usage: plant MUTANT FILE RIGHT_EXPRESSION WRONG_EXPRESSION
plant() {
    replace "$2" "$3" "(races::is_mutant(\"$1\") ? $4 : $3)"
}

plant empties-wrong-bank lamport.cuh 'this->inbox(bank, source, offset)' \
    'this->inbox(bank < 2 ? bank ^ 1 : bank, source, offset)'
plant one-lamport-bank thread_state.cuh 'word_ / 2' 0
# With two banks, a slot is emptied while its next push may be on the way.
replace thread_state.cuh '? kBanks - 1 :' '? (races::is_mutant("two-lamport-banks") ? 1 : kBanks - 1) :'
replace thread_state.cuh '== kBanks - 1' '== (races::is_mutant("two-lamport-banks") ? 1 : kBanks - 1)'
plant leaves-later-packs lamport_one_shot.cuh 'offset != first' false
plant leaves-plain-packs lamport_one_shot.cuh 'OneShotState::before(bank)' bank
plant polls-first-word lamport.cuh 'larger(largest, largest_word(packs[rank]))' \
    'larger(largest, word_of<Word>(packs[rank], 0))'

plant one-barrier-bank barrier_one_shot.cuh 'state.epoch % LAMPREY_BANKS' 0
replace barrier_two_shot.cuh 'constexpr uint32_t kGatherBank = 1' \
    'const uint32_t kGatherBank = races::is_mutant("one-bank-for-both-phases") ? 0 : 1'

plant no-block-barrier-before barrier.cuh 'block_any(false)' false
plant arrival-for-release barrier.cuh 'store_release(flag, step)' 'store_arrival(flag, step)'
plant no-block-barrier-after barrier.cuh 'block_any(stopped)' stopped

is_behind='int32_t(load_acquire(flag) - step) < 0'
plant awaits-exact-step barrier.cuh "$is_behind" 'load_acquire(flag) != step'
plant signed-steps barrier.cuh "$is_behind" 'int32_t(load_acquire(flag)) < int32_t(step)'
plant unsigned-steps barrier.cuh "$is_behind" 'load_acquire(flag) < step'

# The block still meets, or the race that is caught would be on its own state.
alone='!block_any(false)'
plant pulls-at-once zero_copy_one_shot.cuh 'region.meet_at_start(state.epoch + 1)' "$alone"
plant pulls-tiles-at-once zero_copy_two_shot.cuh 'region.meet_at_start(state.epoch + 1)' "$alone"
plant pulls-results-at-once zero_copy_two_shot.cuh 'region.barrier(state.epoch + 2)' "$alone"
plant results-without-release zero_copy_two_shot.cuh 'region.barrier(state.epoch + 2)' \
    'region.meet_at_start(state.epoch + 2)'
