# shellcheck shell=bash disable=SC2154 # compare sets dir and pool_size.
# Judges the latest turns, for the cases and by the jobs' targets.

# The job, a subject, its baseline, and the least ratio of their speeds.
readonly speed_targets=(
  'published stowage-1 tgt 2.0'
  'published stowage-2 tgt 1.4'
  'published stowage-3 tgt 1.1'
  'published stowage-1 ef6c2ad-1 1.2'
  'published stowage-3 ef6c2ad-3 1.4'
  'published tls-3 stowage-3 0.9'
  'depth1 stowage-1 tgt 1.2'
  'depth1 stowage-3 tgt 0.6'
  'sequential stowage-1 tgt 2.0'
  'sequential stowage-3 tgt 0.8'
  'fua stowage-1 disk 0.6'
  'fua stowage-3 disk 0.3'
)
readonly iops_column=4 target_cpu_column=7

# verdict WHAT RESULT at-least|at-most TARGET NOTE
verdict() { judge "$1" "$pool_size" "${@:2}" | tee -a "$dir/verdicts" >&2; }

# judge_ratio WHAT SUBJECT BASELINE COLUMN at-least|at-most TARGET judges the median of the rounds' ratios.
judge_ratio() {
  local median least greatest
  read -r median least greatest < <(cut -d ' ' -f "1-3,$4" "$dir/results" | summarize - "$3" "$2" | tail -n 1 |
    cut -d ' ' -f 18-20)
  verdict "$1" "$median" "$5" "$6" "$(printf 'rounds from %.2f to %.2f' "$least" "$greatest")"
}

# judge_turns WHAT SUBJECT BASELINE TARGET
judge_turns() { judge_ratio "$1" "$2" "$3" "$iops_column" at-least "$4"; }

# took_turns JOB SUBJECT BASELINE
took_turns() { grep -q "^$1 $2 " "$dir/results" && grep -q "^$1 $3 " "$dir/results"; }

# Judges each target whose subjects were in the latest job.
judge_job() {
  local row job subject baseline least
  for row in "${speed_targets[@]}"; do
    read -r job subject baseline least <<<"$row"
    took_turns "$job" "$subject" "$baseline" || continue
    judge_turns "$job: $subject against $baseline" "$subject" "$baseline" "$least"
  done
  if took_turns published stowage-3 stowage-1; then
    judge_ratio "published: the target's CPU per I/O, 3 against 1" stowage-3 stowage-1 "$target_cpu_column" at-most 1.3
  fi
}
