# shellcheck shell=bash disable=SC2154 # compare sets root, dir, pool_size, site and the job.
# What compare measures: disk, tgt, istgt, Ceph as in ceph-3, the LUNs of --lun, and Stowage as in stowage-3.
# The number is that of the replicas. Stowage comes in these families:
#   stowage   800 MiB          tls    the same with TLS       large      8 GiB
#   many      20 of 40 MiB     thin   8 GiB, never written    uncached   32 GiB
#   snapped   800 MiB, with a new snapshot before each turn   shuffled   800 MiB, filled in random order
#   parity    800 MiB in 4+2 shards, beside the three replicas      settled    the same, with a hot budget of 32 MiB
#   shared    800 MiB of a shared volume, on its target's node      forwarded  the same, on another node
#   A commit's hash, as in ef6c2ad-3, is 800 MiB on a build of that commit.
# Subjects share one cluster for each site and pool size, except that TLS and each commit have their own.

readonly tools=$root/e2e/tools port=${STOWAGE_COMPARE_PORT:-25800}
declare -A mebibytes=([large]=8192 [many]=40 [thin]=8192 [uncached]=32768 [snapped]=800 [shuffled]=800 [parity]=800 [settled]=800)
# By a subject's key: its LUNs, and the node that has their target. By commit: its launcher. By cluster: its first port.
declare -A urls target launchers ports
# By name: the URL of a LUN that somebody else runs.
declare -A luns=()
readonly commit_pattern='[0-9a-f]{7,40}' families='stowage|tls|large|many|thin|uncached|snapped|shuffled|parity|settled|shared|forwarded'

# Prints nothing for a name that is no subject.
kind_of() {
  if [[ $1 =~ ^($families|$commit_pattern)-[123]$ ]]; then
    echo stowage
  elif [[ $1 == @(disk|tgt|istgt|ceph-[123]) ]]; then
    echo "${1%-*}"
  elif [[ " ${!luns[*]} " == *" $1 "* ]]; then
    echo lun
  fi
}

is_stowage() { [[ $(kind_of "$1") == stowage ]]; }
is_commit() { [[ $1 =~ ^$commit_pattern-[123]$ ]]; }
replicas_of() { if [[ $(kind_of "$1") == @(stowage|ceph) ]]; then echo "${1#*-}"; else echo 1; fi; }

# add_lun NAME=URL fails if the name is too long for the table, or could be taken for another subject's.
add_lun() {
  local name=${1%%=*}
  [[ $1 =~ ^[a-z][a-z0-9-]{0,10}=iscsi://[^[:space:]]+$ && -z $(kind_of "$name") ]] || return
  [[ ! ${name%%-*} =~ ^(disk|tgt|istgt|ceph|$families|$commit_pattern)$ ]] || return
  luns[$name]=${1#*=}
}

field() { sed -nE "s/.*\"$1\" ?: ?\"?([^\",}]*).*/\1/p" | head -n 1; }
size_of() { echo "${mebibytes[${1%-*}]:-800}"; }
key_of() { echo "$site/$pool_size/$1"; }
urls_of() { echo "${urls[$(key_of "$1")]}"; }
is_provided() { [[ -v urls[$(key_of "$1")] ]]; }
volumes_of() { if [[ $1 == many-* ]]; then seq -f "$1-%g" 20; elif is_stowage "$1"; then echo "$1"; fi; }
stowage() { "${launchers[${1%-*}]:-$root/stowage}" --local "$(cluster_of "$1")" "${@:2}"; }

cluster_of() {
  local name=$site
  if [[ $1 == tls-* ]] || is_commit "$1"; then name=${1%-*}; fi
  echo "$dir/$name-$pool_size"
}

# The tests of upgrades keep their build of 0.1.0 in the same place.
build_commit() {
  local hash tree partial
  hash=$(git -C "$root" rev-parse --quiet --verify "$1^{commit}") || die "the history has no commit $1"
  tree=${XDG_CACHE_HOME:-$HOME/.cache}/stowage/release-$hash
  if [[ ! -d $tree ]]; then
    mkdir -p "${tree%/*}"
    partial=$(mktemp -d "$tree.XXXXXX")
    git -C "$root" archive "$hash" | tar -x -C "$partial"
    mv -T "$partial" "$tree"
  fi
  "$tree/stowage" --version >/dev/null
  launchers[$1]=$tree/stowage
}

# exec_lunload VERB URL [OPTION...] replaces the shell. The secret goes by libiscsi's variables, not by arguments.
exec_lunload() {
  local address=$2 user='' secret=''
  if [[ $address =~ ^iscsi://([^%]*)%([^@]*)@(.*) ]]; then
    user=${BASH_REMATCH[1]} secret=${BASH_REMATCH[2]} address=iscsi://${BASH_REMATCH[3]}
  fi
  LIBISCSI_CHAP_USERNAME=$user LIBISCSI_CHAP_PASSWORD=$secret \
    exec "$tools/lunload" "$1" "$address" --patience 30 "${@:3}"
}

lunload() { (exec_lunload "$@") || die "I/O failed on ${2#*@}"; }

# require_room MEBIBYTES WHAT
require_room() {
  (($(df --output=avail -m "$dir" | tail -n 1) > $1 + 1024)) || die "no room for $2 in $dir"
}

start_cluster() {
  local cluster options=()
  cluster=$(cluster_of "$1")
  [[ ! -f $cluster/cluster.json ]] || return 0
  [[ -v ports[$cluster] ]] || ports[$cluster]=$((port + 20 * $(wc -w <<<"${ports[*]}") + 20))
  [[ $1 != tls-* ]] || options+=(--tls)
  [[ $site != one-node ]] || options+=(--nodes 1)
  [[ $site != six-nodes ]] || options+=(--nodes 6)
  # Other commits may not know these.
  is_commit "$1" || options+=(${loops:+--loops "$loops"} ${polling:+--polling "$polling"})
  stowage "$1" local up --pool-size "$pool_size" --port "${ports[$cluster]}" --timeout 4m "${options[@]}" >/dev/null
}

# Destroys the cluster of this subject, with all its subjects.
destroy_cluster() {
  local key
  stowage "$1" local destroy --yes >/dev/null
  for key in "${!urls[@]}"; do
    if [[ $key == "$(key_of "${key##*/}")" && $(cluster_of "${key##*/}") == "$(cluster_of "$1")" ]]; then
      unset "urls[$key]"
    fi
  done
}

# nodes_of SUBJECT VOLUME PATTERN prints the node of each member whose role, or without parity whose state, matches.
nodes_of() { stowage "$1" volume get "$2" | awk -v role="^($3)$" '$2 ~ /^node-/ && $4 ~ role { print $2 }'; }

create_volumes() {
  local name key options=()
  key=$(key_of "$1")
  [[ $1 != @(parity|settled)-* ]] || options+=(--parity 4+2 --replace-after never)
  [[ $1 != settled-* ]] || options+=(--hot-budget 32Mi)
  [[ $1 != @(shared|forwarded)-* ]] || options+=(--shared)
  start_cluster "$1"
  for name in $(volumes_of "$1"); do
    stowage "$1" volume create "$name" --size "$(size_of "$1")Mi" --replicas "$(replicas_of "$1")" "${options[@]}" >/dev/null
    # Three replicas are on every node, so many such volumes can share one agent as their target.
    target[$key]=node-1
    [[ $1 == *-3 && $site != six-nodes ]] || target[$key]=$(nodes_of "$1" "$name" 'hot|InSync' | head -n 1)
    urls[$key]+=${urls[$key]:+ }$(stowage "$1" volume attach "$name" --node "${target[$key]}")
    [[ $1 != forwarded-* ]] || urls[$key]=$(stowage "$1" volume attach "$name" --node node-2)
  done
}

# write_once SUBJECT BLOCKS [STRIDE] writes that many different blocks of 4 KiB, in random order.
write_once() {
  local report
  report=$(lunload bench "$(urls_of "$1")" --size "$(size_of "$1")m" --rw randwrite --once "$2" --stride "${3:-4k}" \
    --depth 64 --seconds 1800 --seed "$SRANDOM")
  [[ $(field writes <<<"$report") == "$2" ]] || die "$1 did not take all of $2 writes: $report"
}

write_in_order() {
  local url
  for url in $(urls_of "$1"); do
    lunload fill "$url" --size "$(size_of "$1")m" --seconds 60 --ledger "$dir/ledger" >/dev/null
    rm "$dir/ledger"
  done
}

take_snapshot() { stowage "$1" snapshot create "$1" "$2" >/dev/null; }

# With their control sockets here, the tgt daemons need no root.
start_peer() { TGT_IPC_SOCKET=$dir/tgt.socket "$tools/$1" start "${@:2}"; }

stop_ceph() {
  "$tools/ceph-peer" stop "$dir/ceph"
  rm -rf "$dir/ceph" "$dir/ceph-urls"
}

provide() {
  local key
  key=$(key_of "$1")
  [[ ! -v urls[$key] && $1 != thin-* ]] || return 0
  [[ $(kind_of "$1") == lun ]] || require_room $(($(replicas_of "$1") * $(size_of "$1"))) "$1"
  case $(kind_of "$1") in
    disk)
      urls[$key]=''
      fio --name=fill --filename="$dir/disk" --size=800m --rw=write --bs=1m --direct=1 >/dev/null
      ;;
    tgt) urls[$key]=$(start_peer peer tgt-direct "$dir/tgt" "$port") ;;
    istgt) urls[$key]=$(start_peer peer istgt "$dir/istgt" $((port + 1))) ;;
    ceph)
      [[ -d $dir/ceph ]] || start_peer ceph-peer "$dir/ceph" $((port + 3)) >"$dir/ceph-urls"
      urls[$key]=$(sed -n "$(replicas_of "$1")p" "$dir/ceph-urls")
      ;;
    lun) urls[$key]=${luns[$1]} ;;
    stowage) create_volumes "$1" ;;
  esac
  if [[ $1 == shuffled-* ]]; then write_once "$1" $((256 * $(size_of "$1"))); else write_in_order "$1"; fi
}

# The bytes in use in all pools of a subject's cluster, as their agents count them.
pool_bytes() {
  local first=${ports[$(cluster_of "$1")]} last
  last=$((first + $(find "$(cluster_of "$1")" -maxdepth 1 -name 'node-*' | wc -l) - 1))
  curl --silent --show-error --fail --noproxy '*' "http://127.0.0.2:[$first-$last]/metrics" |
    awk '/^stowage_pool_used_bytes/ { sum += $NF } END { printf "%.0f\n", sum }'
}

# What those pools' files take of the host's filesystem.
host_bytes() { du --block-size=1 --total "$(cluster_of "$1")"/node-*/pool.img | tail -n 1 | cut -f 1; }

# await_freeing SUBJECT SECONDS returns when its pools have given back no space for so long.
await_freeing() {
  local before now still=0
  now=$(($(pool_bytes "$1") + $(host_bytes "$1")))
  while ((still < $2)); do
    sleep 1
    before=$now now=$(($(pool_bytes "$1") + $(host_bytes "$1")))
    still=$((now < before ? 0 : still + 1))
  done
}

# Gives back the room of a subject that only one job uses.
retire() {
  local name
  if [[ ! -v mebibytes[${1%-*}] ]] || ! is_provided "$1"; then return; fi
  if [[ $1 == snapped-* ]]; then
    for name in $(stowage "$1" snapshot list --volume "$1" | awk 'NR > 1 { print $1 }'); do
      stowage "$1" snapshot delete "$name" >/dev/null
    done
  fi
  for name in $(volumes_of "$1"); do
    stowage "$1" volume detach "$name" >/dev/null
    stowage "$1" volume delete "$name" >/dev/null
  done
  unset "urls[$(key_of "$1")]"
  # The next subject must not pay for this.
  await_freeing "$1" 1
}

count_drops() { cat "$(cluster_of "$1")"/node-*/log | grep -c ': dropping ' || true; }

# A dropped replica would make a volume look fast. Even one that came back has raised the volume's epoch, and is in
# its target's log. Only the log tells where snapshots raise the epoch too, or where the volume is gone by now.
signs_of_loss() {
  local subject name json
  for subject; do
    is_stowage "$subject" || continue
    count_drops "$subject"
    is_provided "$subject" || continue
    for name in $(volumes_of "$subject"); do
      json=$(stowage "$subject" volume get "$name" -o json)
      [[ $(field phase <<<"$json") == @(Healthy|${expected_phase:-Healthy}) ]] || die "$name is not Healthy, so there is no result"
      [[ $subject == snapped-* ]] || field epoch <<<"$json"
    done
  done
}

# require_no_loss SIGNS_BEFORE SUBJECT...
require_no_loss() {
  [[ $(signs_of_loss "${@:2}") == "$1" ]] || die "a volume lost a replica meanwhile, so there is no result"
}

target_pid_file() { echo "$(cluster_of "$1")/${target[$(key_of "$1")]}/pid"; }

# Kills the agent with a subject's target and starts it again. Returns at the volume's first answer, which may come
# before the command that starts it has ended: that is left in the background, as $!.
restart_target() {
  local pid deadline=$((SECONDS + 60))
  pid=$(<"$(target_pid_file "$1")")
  kill -9 "$pid"
  # Its ports and its pool are free once it has no other thread, even if nobody reaps it.
  while (($(compgen -G "/proc/$pid/task/*" | wc -l) > 1)); do sleep 0.05; done
  stowage "$1" local start "${target[$(key_of "$1")]}" >/dev/null &
  until (exec_lunload bench "$(urls_of "$1")" --rw randwrite --once 1 --size 1m) &>"$dir/log"; do
    ((SECONDS < deadline)) || die "$1 does not answer after its restart: $(<"$dir/log")"
    sleep 0.05
  done
}

ticks_of() {
  local file stat total=0
  for file; do
    read -ra stat <"/proc/$(<"$file")/stat"
    total=$((total + stat[13] + stat[14]))
  done
  echo "$total"
}

# The CPU time of all of a subject's processes, and of the one with its target.
ticks() {
  local of_target=0
  case $(kind_of "$1") in
    stowage)
      # With fewer than three replicas, many volumes have no common target.
      [[ $1 == many-[12] ]] || of_target=$(ticks_of "$(target_pid_file "$1")")
      echo "$(ticks_of "$(cluster_of "$1")"/*/pid) $of_target"
      ;;
    ceph) echo "$(ticks_of "$dir"/ceph/*/pid) 0" ;;
    lun) echo 0 0 ;;
    *) echo "$(ticks_of "$dir/$1/pid") 0" ;;
  esac
}

measure_disk() {
  local json engine=(--ioengine=libaio --iodepth="$depth")
  [[ $durable == no ]] || engine=(--fdatasync=1)
  json=$(fio --name=disk --filename="$dir/disk" --size=800m --direct=1 --rw="$pattern" --bs="$request" "${engine[@]}" \
    --norandommap --time_based --runtime="$1" --unified_rw_reporting=1 --percentile_list=99 --output-format=json)
  awk -v iops="$(field iops <<<"$json")" -v p99="$(field 99.000000 <<<"$json")" -v durable="$durable" \
    -v user="$(field usr_cpu <<<"$json")" -v kernel="$(field sys_cpu <<<"$json")" \
    'BEGIN { printf "%.0f %.0f %.1f 0 0\n", iops, durable == "no" ? p99 / 1000 : 0, (user + kernel) * 1e4 / iops }'
}

measure_luns() {
  local url client clients=() before after options=(--rw "$pattern" --bs "$request" --depth "$depth")
  [[ $durable == no ]] || options+=("--$durable")
  # A second write to a block would be an overwrite.
  [[ $1 != @(thin|snapped)-* || $pattern$request != randwrite4k ]] || options+=(--once $((256 * $(size_of "$1"))))
  before=$(ticks "$1")
  : >"$dir/clients"
  for url in $(urls_of "$1"); do
    lunload bench "$url" --size "$(size_of "$1")m" --seconds "$2" --seed "$SRANDOM" "${options[@]}" >>"$dir/clients" &
    clients+=($!)
  done
  for client in "${clients[@]}"; do wait "$client"; done
  after=$(ticks "$1")
  ! grep -qv '"reconnects":0' "$dir/clients" || die "the connection to $1 was lost, so there is no result"
  awk -F '[{}":,]+' -v ticks="$before $after" -v hz="$(getconf CLK_TCK)" -v others=$(($(replicas_of "$1") - 1)) '
    { for (i = 2; i < NF; i += 2) { sum[$i] += $(i + 1); if ($i == "p99_us" && $(i + 1) > p99) p99 = $(i + 1) } }
    END {
      split(ticks, t, " "); unit = 1e6 / hz / (sum["reads"] + sum["writes"])
      all = (t[3] - t[1]) * unit; target = (t[4] - t[2]) * unit
      printf "%d %d %.1f %.1f %.1f\n", sum["iops"], p99, all, target, target && others ? (all - target) / others : 0
    }' "$dir/clients"
}

# measure SUBJECT SECONDS prints IOPS, p99 in us, and CPU per I/O in us: in all, of the target's agent, of each other.
measure() {
  case $1 in
    disk) measure_disk "$2" ;;
    thin-*)
      create_volumes "$1"
      measure_luns "$@"
      retire "$1"
      ;;
    snapped-*)
      take_snapshot "$1" "turn-$SRANDOM"
      measure_luns "$@"
      ;;
    *) measure_luns "$@" ;;
  esac
  # Only Stowage flushes by itself, and it would pay for what the others have left in the caches.
  sync --file-system "$dir"
}

stop_subjects() {
  local name
  for name in $(jobs -pr); do kill "$name" || true; done
  for name in tgt istgt; do
    [[ ! -f $dir/$name/pid ]] || "$tools/peer" stop "$dir/$name" || true
  done
  stop_ceph
  for name in "${!ports[@]}"; do
    [[ ! -f $name/cluster.json ]] || "$root/stowage" --local "$name" local destroy --yes >/dev/null || return
  done
  rm -rf "$dir"
}
