# shellcheck shell=bash disable=SC2154,SC2034 # compare sets dir and the options; subjects.sh reads site and the job.
# The case of a shared volume: a forwarder beside the target's own node. docs/measurements.md explains the method.

# compare_forwarding NAME JOB TITLE
compare_forwarding() {
  rehearse "$2" stowage-3 shared-3 forwarded-3
  take_turns "$1/$pool_size" shared-3 forwarded-3 stowage-3
  judge_turns "Forwarder: $3" forwarded-3 shared-3 0.6
}

case_forwarding() {
  local site=forwarding
  provide_warm stowage-3
  provide_warm shared-3
  provide_warm forwarded-3
  compare_forwarding forwarded-published "$published_job" 'the published job'
  compare_forwarding forwarded-depth1 'randwrite 4k 1 no' '4 KiB writes, one at a time'
  compare_forwarding forwarded-in-order 'write 1m 4 no' '1 MiB writes'
  compare_forwarding forwarded-reads 'randread 4k 16 no' '4 KiB reads'
  compare_forwarding forwarded-long "$long_reads" '1 MiB reads'
  destroy_cluster stowage-3
}
