#!/usr/bin/env bash
# What the pods of a migration run. It never writes to OLD, and may be repeated after any interruption.
#   copy-volume copy|verify files|sparse-blocks|all-blocks OLD NEW
set -euo pipefail

readonly task=$1 kind=$2 old=$3 new=$4
readonly everything=(
  --archive --hard-links --acls --numeric-ids --delete --modify-window=-1
  # Given once, it would neither copy nor compare user.rsync.%*, where backups keep their owners and modes.
  --xattrs --xattrs
  # With any filter on attributes, rsync no longer leaves out system.* by itself.
  '--filter=-x /system.*'
  # The node sets SELinux labels. XFS shows each ACL once more as an attribute, and Btrfs its own settings.
  '--filter=-x /security.selinux' '--filter=-x /trusted.SGI_ACL_*' '--filter=-x /btrfs.*'
  # The state of Stowage's NFS server changes between the copy and the comparison.
  --exclude=/.stowage-nfs
)

die() { echo "$*" >&2 && exit 1; }
size_of() { if [[ -b $1 ]]; then blockdev --getsize64 "$1"; else stat -Lc %s "$1"; fi; }

# counted SIDES COMMAND...: runs a command that reads that many volumes, and logs how far it has read in each.
counted() {
  local worker bytes
  "${@:2}" &
  worker=$!
  while sleep 5 && read -r _ bytes <"/proc/$worker/io"; do echo "progress: $((bytes / $1))"; done >&3 2>/dev/null &
  wait "$worker"
}

copy_files() {
  local again=()
  # After a power cut, a file of an earlier try may have its size and its time, but not its data.
  [[ -z $(find "$new/" -mindepth 1 -maxdepth 1 ! -name lost+found -print -quit) ]] || again=(--checksum)
  counted 1 rsync "${everything[@]}" --sparse "${again[@]}" "$old/" "$new/"
  sync --file-system "$new"
}

verify_files() {
  local differences
  differences=$(mktemp)
  counted 1 rsync "${everything[@]}" --checksum --dry-run --itemize-changes "$old/" "$new/" >"$differences"
  [[ ! -s $differences ]] || die "the copy differs from the original, first in: $(head -n 5 "$differences")"
}

# copy_blocks CONVERSIONS
copy_blocks() {
  local bytes
  bytes=$(size_of "$old")
  ((bytes <= $(size_of "$new"))) || die "the device has $bytes bytes, more than its volume states; pass --size $bytes"
  counted 1 dd if="$old" of="$new" bs=64K conv="$1" status=none
}

# A container's first process gets only the signals that it has a handler for.
trap 'exit 143' TERM
exec 3>&1
case "$task $kind" in
  "copy files" | "verify files")
    command -v rsync >/dev/null || die "Stowage's image has no rsync; upgrade the chart"
    "${task}_files"
    ;;
  "copy sparse-blocks") copy_blocks nocreat,notrunc,fsync,sparse ;;
  "copy all-blocks") copy_blocks nocreat,notrunc,fsync ;;
  "verify "*-blocks)
    bytes=$(size_of "$old")
    counted 2 cmp --bytes="$bytes" "$old" "$new"
    ;;
  *) die "there is no task $task for $kind" ;;
esac
