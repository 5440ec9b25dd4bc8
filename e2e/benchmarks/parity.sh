# shellcheck shell=bash disable=SC2154,SC2034 # compare sets dir and the options; subjects.sh reads site and the job.
# The case of parity 4+2 beside three replicas, on six nodes. docs/measurements.md explains the method.

readonly short_reads='randread 4k 16 no' sustained_seconds=8

unfolded_bytes() { stowage "$1" volume get "$1" -o json | field unfoldedBytes; }

# Folds all of a subject, and leaves it to fold under pressure only, so that it disturbs no other subject's turn.
fold_all() {
  local deadline=$((SECONDS + 300))
  stowage "$1" volume set "$1" --fold-after 1s >/dev/null
  until [[ $(unfolded_bytes "$1") == 0 ]]; do
    ((SECONDS < deadline)) || die "$1 is not folded after five minutes"
    sleep 1
  done
  stowage "$1" volume set "$1" --fold-after never >/dev/null
  await_freeing "$1" 3
}

# compare_with_mirror NAME JOB SUBJECT
compare_with_mirror() {
  rehearse "$2" "$3" stowage-3 "$3"
  take_turns "$1/$pool_size" stowage-3 "$3"
}

# Stops two nodes with data shards, which have neither the subject's target nor a replica of the mirror.
stop_two_data_shards() {
  local node stopped=0 spared
  spared=" ${target[$(key_of "$1")]} $(nodes_of stowage-3 stowage-3 InSync | xargs) "
  for node in $(nodes_of "$1" "$1" 'shard-[1-4]'); do
    [[ $spared != *" $node "* && $stopped -lt 2 ]] || continue
    stowage "$1" local stop "$node" >/dev/null
    stopped=$((stopped + 1))
  done
  ((stopped == 2)) || die "too few nodes have a data shard of $1 and nothing else that is needed"
}

case_parity() {
  local site=six-nodes before expected_phase=Healthy
  provide_warm stowage-3
  provide parity-3
  use_job "$published_job"
  measure parity-3 "$warmup" >/dev/null
  compare_with_mirror parity-published "$published_job" parity-3
  judge_turns 'Parity: the published job, within the hot budget' parity-3 stowage-3 0.8
  retire parity-3

  before=$(pool_bytes stowage-3)
  provide settled-3
  fold_all settled-3
  verdict 'Parity: pool space of settled data' "$(quotient $(($(pool_bytes stowage-3) - before)) $((800 << 20)))" \
    at-most 1.6 '800 MiB written in order'
  seconds=$sustained_seconds compare_with_mirror parity-random 'randwrite 4k 16 no' settled-3
  seconds=$sustained_seconds compare_with_mirror parity-in-order 'write 1m 4 no' settled-3
  fold_all settled-3
  compare_with_mirror parity-reads "$short_reads" settled-3
  judge_turns 'Parity: 4 KiB reads of settled data' settled-3 stowage-3 0.6
  compare_with_mirror parity-long "$long_reads" settled-3
  judge_turns 'Parity: 1 MiB reads of settled data' settled-3 stowage-3 0.6

  stop_two_data_shards settled-3
  expected_phase=Degraded
  compare_with_mirror degraded-reads "$short_reads" settled-3
  judge_turns 'Parity: 4 KiB reads with two nodes dead' settled-3 stowage-3 0.3
  compare_with_mirror degraded-long "$long_reads" settled-3
  judge_turns 'Parity: 1 MiB reads with two nodes dead' settled-3 stowage-3 0.3
  destroy_cluster stowage-3
}
