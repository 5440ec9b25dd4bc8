# shellcheck shell=bash disable=SC2154,SC2034 # compare sets dir and the options; subjects.sh reads site and the job.
# The store's targets. docs/measurements.md explains each method.
# To add a case, name it in `cases` and in compare's usage, and write case_NAME. That runs once for each pool size,
# which it finds in pool_size, and ends with a verdict. With `local site=NAME` it gets a cluster of its own.

# In the order in which they run. format-1 is first, so that this build is no warmer than the others.
readonly cases=(format-1 idle-reads wide-volume space after-snapshot first-writes rotating-snapshots deletion
  warm-start full-pools parity forwarding)
readonly published_job='randrw 4k 16 no' long_reads='read 1m 4 no'
readonly snapshot_interval_seconds=10 snapshots_kept=3 quiet_seconds=5 after_start_seconds=5
# About how long these take, without --settle. They start during the idle time only if they would end within it.
readonly space_seconds=85 wide_fill_seconds=60
# By case: the pool sizes in which it is still to run. By cluster: whether its JVMs are warm. By pool size: a time.
declare -A planned warm idle_since

# plan_case NAME|targets SIZE,...
plan_case() {
  local name
  for name in "${cases[@]}"; do
    [[ $1 != @(targets|"$name") ]] || planned[$name]=${2//,/ }
  done
}

planned_sizes() { echo "${planned[$1]:-}"; }

# Runs a case in the next of its pool sizes.
run_next() {
  local pool_size others began=$SECONDS
  read -r pool_size others <<<"${planned[$1]}"
  planned[$1]=$others
  echo "$1: in pools of $pool_size" >&2
  "case_${1//-/_}"
  echo "$1: took $((SECONDS - began)) s" >&2
}

run_cases() {
  local name
  for name in "${cases[@]}"; do
    [[ $name != idle-reads || -z $(planned_sizes idle-reads) ]] || fill_and_leave_idle
    while [[ -n $(planned_sizes "$name") ]]; do run_next "$name"; done
  done
}

quotient() { awk -v a="$1" -v b="$2" 'BEGIN { print a / b }'; }
use_job() { read -r pattern request depth durable <<<"$1"; }

# Provides a subject. A new cluster then runs the published job, for --warmup seconds for each agent.
provide_warm() {
  local pattern request depth durable cluster
  provide "$1"
  cluster=$(cluster_of "$1")
  [[ ! -v warm[$cluster] ]] || return 0
  use_job "$published_job"
  measure "$1" $((warmup * $(replicas_of "$1"))) >/dev/null
  warm[$cluster]=yes
}

# rehearse JOB SUBJECT... gives each subject a turn that does not count, in which the JVMs compile what the job adds.
rehearse() {
  local subject
  use_job "$1"
  for subject in "${@:2}"; do measure "$subject" "$seconds" >/dev/null; done
}

case_format_1() {
  local commit subjects=(stowage-3) subject
  for commit in ${against//,/ }; do subjects+=("$commit-3"); done
  for subject in "${subjects[@]}"; do provide_warm "$subject"; done
  # The first cluster has been idle since, and its first checkpoint has made the JVMs compile again.
  rehearse "$published_job" "${subjects[@]}" stowage-3
  take_turns "published/$pool_size" "${subjects[@]}"
  for subject in "${subjects[@]:1}"; do
    judge_turns "The published job, against ${subject%-*}" stowage-3 "$subject" 1
  done
  rehearse 'write 1m 4 no' "${subjects[@]}"
  take_turns "sequential/$pool_size" "${subjects[@]}"
  for subject in "${subjects[@]:1}"; do
    judge_turns "1 MiB writes, against ${subject%-*}" stowage-3 "$subject" 1
    destroy_cluster "$subject"
  done
}

# The clusters of all sizes are idle at once. Work that measures no speed uses the time, in other clusters.
fill_and_leave_idle() {
  local pool_size
  for pool_size in $(planned_sizes idle-reads); do
    echo "idle-reads: filling volumes in pools of $pool_size" >&2
    provide_warm stowage-3
    rehearse "$long_reads" stowage-3
    provide shuffled-3
    idle_since[$pool_size]=$SECONDS
  done
  read -r pool_size _ <<<"$(planned_sizes idle-reads)"
  local end=$((idle_since[$pool_size] + idle))
  while [[ -n $(planned_sizes space) ]] && ((end - SECONDS > space_seconds + 5 * settle)); do
    run_next space
  done
  if [[ -n $(planned_sizes wide-volume) ]] && ((end - SECONDS > wide_fill_seconds)); then
    read -r pool_size _ <<<"$(planned_sizes wide-volume)"
    site=one-node provide uncached-1
  fi
}

case_idle_reads() {
  local left=$((idle_since[$pool_size] + idle - SECONDS)) idled
  ((left <= 0)) || sleep "$left"
  idled=$((SECONDS - idle_since[$pool_size]))
  use_job "$long_reads"
  take_turns "idle-reads/$pool_size" stowage-3 shuffled-3
  judge_turns "Long reads after a random fill and $idled idle seconds" shuffled-3 stowage-3 0.5
  retire shuffled-3
}

# judge_space WHAT TARGET SUBJECT BLOCKS [STRIDE] writes the blocks, and judges what that adds to the three pools.
judge_space() {
  local pool host written=$((3 * 4096 * $4)) note
  note="$(($4 / 256)) MiB written to $(size_of "$3") MiB, then $settle s idle"
  pool=$(pool_bytes "$3") host=$(host_bytes "$3")
  write_once "${@:3}"
  # Pages reach the file with a checkpoint, which an idle pool starts within a minute.
  sleep "$settle"
  verdict "Pool space, $1" "$(quotient $(($(pool_bytes "$3") - pool)) "$written")" at-most "$2" "$note"
  verdict "Host space, $1" "$(quotient $(($(host_bytes "$3") - host)) "$written")" at-most "$2" "$note"
}

# In new pools, where nothing is deleted, no write can hide in space that the file already has.
case_space() {
  local site=space tenth=$((4096 * 256 / 10))
  mebibytes[sparse]=16384 mebibytes[dense]=4096
  require_room $((3 * 5120)) "the case space"
  create_volumes sparse-3
  create_volumes dense-3
  sleep "$quiet_seconds"
  judge_space "first writes, a block in each MiB" 4 sparse-3 "$(size_of sparse-3)" 1m
  judge_space "first writes, a tenth" 1.2 dense-3 "$tenth"
  write_in_order dense-3
  take_snapshot dense-3 first
  sleep "$settle"
  judge_space "after a snapshot, a block in each MiB" 4 dense-3 "$(size_of dense-3)" 1m
  take_snapshot dense-3 second
  judge_space "after a snapshot, a tenth" 1.2 dense-3 "$tenth"
  signs_of_loss sparse-3 dense-3 >/dev/null
  destroy_cluster dense-3
}

# With one node, both volumes have the same agent and the same pool.
case_wide_volume() {
  local site=one-node
  provide uncached-1
  provide_warm stowage-1
  rehearse "$published_job" uncached-1
  take_turns "wide-volume/$pool_size" stowage-1 uncached-1
  judge_turns "The published job over 32 GiB, one replica" uncached-1 stowage-1 0.85
  destroy_cluster uncached-1
}

case_after_snapshot() {
  provide_warm stowage-3
  provide snapped-3
  rehearse 'randwrite 4k 16 no' stowage-3 snapped-3 snapped-3
  take_turns "after-snapshot/$pool_size" stowage-3 snapped-3
  judge_turns "Writes after a snapshot, depth 16" snapped-3 stowage-3 0.6
  rehearse 'randwrite 4k 1 fua' stowage-3 snapped-3
  take_turns "snapshot-fua/$pool_size" stowage-3 snapped-3
  judge_turns "Writes after a snapshot, depth 1 with FUA" snapped-3 stowage-3 0.6
  retire snapped-3
}

case_first_writes() {
  provide_warm stowage-3
  rehearse 'randwrite 4k 16 no' stowage-3 thin-3
  take_turns "first-writes/$pool_size" stowage-3 thin-3
  judge_turns "Scattered first writes" thin-3 stowage-3 0.6
}

# Runs the published job on a subject in the background, until stop_load.
start_load() {
  exec_lunload bench "$(urls_of "$1")" --size "$(size_of "$1")m" --seconds 86400 --seed "$SRANDOM" >"$dir/load" &
  load=$!
}

stop_load() {
  kill "$load"
  wait "$load" || die "I/O failed: $(<"$dir/load")"
  [[ $(field reconnects <"$dir/load") == 0 ]] || die "the connection was lost, so there is no result"
  sync --file-system "$dir"
}

# load_with_steps SUBJECT SECONDS STEP runs the published job, and `STEP SUBJECT NUMBER` once in each interval.
load_with_steps() {
  local began=$SECONDS step next
  start_load "$1"
  for ((step = 0; SECONDS - began < $2; step++)); do
    "$3" "$1" "$step"
    next=$(((step + 1) * snapshot_interval_seconds))
    while ((SECONDS - began < next && SECONDS - began < $2)); do sleep 0.5; done
  done
  stop_load
}

rotate_snapshots() {
  take_snapshot "$1" "rotating-$(($2 + snapshots_kept))"
  stowage "$1" snapshot delete "rotating-$2" >/dev/null
}

# Each command starts a JVM on the cores that the agents use, so the baseline runs as many.
list_snapshots_twice() {
  stowage "$1" snapshot list &>/dev/null
  stowage "$1" snapshot list &>/dev/null
}

case_rotating_snapshots() {
  local step before first with last
  provide_warm stowage-3
  provide snapped-3
  before=$(signs_of_loss stowage-3 snapped-3)
  load_with_steps stowage-3 $(((long + 3) / 4)) list_snapshots_twice
  first=$(field iops <"$dir/load")
  for ((step = 0; step < snapshots_kept; step++)); do take_snapshot snapped-3 "rotating-$step"; done
  load_with_steps snapped-3 "$long" rotate_snapshots
  with=$(field iops <"$dir/load")
  require_no_loss "$before" stowage-3 snapped-3
  retire snapped-3
  load_with_steps stowage-3 $(((long + 3) / 4)) list_snapshots_twice
  last=$(field iops <"$dir/load")
  verdict "The published job for $long s, with rotating snapshots" "$(quotient $((2 * with)) $((first + last)))" \
    at-least 0.7 "$with IOPS; without, $first before and $last after"
}

# judge_pause WHAT UNDISTURBED_PAUSE COMMAND... runs a command that deletes, beside the published job on stowage-3.
judge_pause() {
  local used freed began=$SECONDS
  used=$(pool_bytes stowage-3)
  start_load stowage-3
  stowage stowage-3 "${@:3}" >/dev/null
  await_freeing stowage-3 "$quiet_seconds"
  stop_load
  freed=$(((used - $(pool_bytes stowage-3)) / 3 >> 20))
  ((freed >= $(size_of scattered-3) / 256)) || die "deleting $1 freed only $freed MiB, so there is no result"
  verdict "A neighbour's pause in s, deleting $1" "$(field longest_stall_s <"$dir/load")" at-most 0.25 \
    "$freed MiB freed, $((SECONDS - began)) s watched; undisturbed $2"
}

case_deletion() {
  local before undisturbed size=$(($(numfmt --from=iec-i "$pool_size") * 2 / 3 >> 20))
  mebibytes[scattered]=$((size < 131072 ? size : 131072))
  size=$(size_of scattered-3)
  # Twice a block and its page for each MiB, on three replicas.
  require_room $((size * 2 * 12 * 3 / 1024)) "the case deletion"
  provide_warm stowage-3
  before=$(signs_of_loss stowage-3)
  load_with_steps stowage-3 $((2 * quiet_seconds)) true
  undisturbed=$(field longest_stall_s <"$dir/load")
  create_volumes scattered-3
  write_once scattered-3 "$size" 1m
  take_snapshot scattered-3 scattered
  write_once scattered-3 "$size" 1m
  stowage scattered-3 volume detach scattered-3 >/dev/null
  unset "urls[$(key_of scattered-3)]"
  sleep "$quiet_seconds"
  judge_pause "a snapshot of $((size >> 10)) GiB" "$undisturbed" snapshot delete scattered
  judge_pause "a volume of $((size >> 10)) GiB" "$undisturbed" volume delete scattered-3
  require_no_loss "$before" stowage-3
}

# judge_restarts SUBJECT takes turns between the warm agent and the one that has just started.
judge_restarts() {
  local job=warm-start/$pool_size replicas round before starter
  replicas=$(replicas_of "$1")
  provide "$1"
  : >"$dir/results"
  for ((round = 1; round <= rounds; round++)); do
    before=$(signs_of_loss "$1")
    measure "$1" $((warmup * replicas)) >/dev/null
    take_turn "$job" "warm-$replicas" "$round" "$1" "$after_start_seconds"
    require_no_loss "$before" "$1"
    # A restart may raise the epoch, so only the logs tell of a loss.
    before=$(count_drops "$1")
    restart_target "$1"
    starter=$!
    take_turn "$job" "started-$replicas" "$round" "$1" "$after_start_seconds"
    wait "$starter"
    [[ $(count_drops "$1") == "$before" ]] || die "$1 lost a replica in the restart, so there is no result"
  done
  summarize "$job" "warm-$replicas" "started-$replicas" <"$dir/results" >>"$dir/summary"
  judge_turns "The first $after_start_seconds s after a restart, $1" "started-$replicas" "warm-$replicas" 0.7
}

# Each volume has a cluster to itself, where the kill takes no replica from another.
case_warm_start() {
  local site=restarts subject
  use_job "$published_job"
  for subject in stowage-1 stowage-3; do
    judge_restarts "$subject"
    destroy_cluster "$subject"
  done
}

# FullPoolsBenchmark makes its own pools, of one size, so this runs once.
case_full_pools() {
  local pool_size=12x7.68TB median least greatest earliest peak limit
  planned["full-pools"]=''
  require_room 6144 "the case full-pools"
  "$root/run-tests" --only FullPoolsBenchmark -Drounds="$rounds" -Dfigures="$dir/full-pools" >"$dir/log" 2>&1 ||
    [[ -s $dir/full-pools ]] || die "FullPoolsBenchmark failed: $(tail -n 40 "$dir/log")"
  read -r median least greatest earliest peak limit <"$dir/full-pools"
  verdict "Seconds from an agent's start until all pools serve" "$median" at-most 5 \
    "rounds from $least to $greatest; the earliest serves after $earliest"
  verdict "The agent's peak memory in MiB" "$peak" at-most "$limit" "resident set and scratch"
}
