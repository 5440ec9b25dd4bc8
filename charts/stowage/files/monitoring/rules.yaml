groups:
  - name: stowage
    rules:
      - alert: StowageVolumeFaulted
        expr: max by (volume) (stowage_volume_phase{phase="Faulted"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Volume {{ $labels.volume }} has no in-sync replica, or too few shards, within reach. Bring back a node that has one."
      - alert: StowageVolumeDegraded
        expr: max by (volume) (stowage_volume_phase{phase="Degraded"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Volume {{ $labels.volume }} has too few replicas in sync. Run stowage status."
      - alert: StowageVolumeOnLastCopy
        expr: >-
          max by (volume) (stowage_volume_replicas_in_sync) == 1
          and max by (volume) (stowage_volume_replicas_wanted) > 1
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "Volume {{ $labels.volume }} has only one good copy. Run stowage status."
      - alert: StowageVolumeWithoutSpareShard
        expr: >-
          max by (volume) (stowage_volume_failures_tolerated) == 0
          and max by (volume) (stowage_volume_shards_in_sync) < max by (volume) (stowage_volume_shards_wanted)
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "Volume {{ $labels.volume }} can lose no further node. Run stowage status."
      - alert: StowageNfsServerDown
        expr: max by (volume) (stowage_volume_nfs_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The NFS server of volume {{ $labels.volume }} is not ready. Run stowage status."
      - alert: StowageSharerCutOff
        expr: max by (volume, node) (stowage_volume_node_connected) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.node }} does not reach the target of volume {{ $labels.volume }}. Run stowage status."
      - alert: StowageVolumeFoldStalled
        expr: max by (volume, node) (stowage_volume_fold_stalled) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Volume {{ $labels.volume }} cannot fold its writes into its shards. Run stowage status."
      - alert: StowageVolumePaused
        expr: max by (volume, node) (stowage_volume_paused) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "I/O of volume {{ $labels.volume }} on {{ $labels.node }} waits. Run stowage status."
      - alert: StowageVolumeFailing
        expr: max by (volume, node) (stowage_volume_failed == 1 or increase(stowage_volume_io_errors_total[10m]) > 0)
        labels: {severity: critical}
        annotations:
          summary: "Volume {{ $labels.volume }} on {{ $labels.node }} answers with I/O errors. Run stowage status, and read the log of the agent."
      - alert: StowageBlocksLost
        # The counter of a detached volume appears only with its scrub, perhaps above zero already.
        expr: >-
          sum by (volume) (increase(stowage_volume_unrecoverable_blocks_total[1h])) > 0
          or max by (volume) (stowage_volume_unrecoverable_blocks_total unless stowage_volume_unrecoverable_blocks_total offset 10m) > 0
        labels: {severity: critical}
        annotations:
          summary: "Volume {{ $labels.volume }} has blocks without a good copy. Restore the files that cannot be read."
      - alert: StowageSumErrors
        expr: sum by (pool, node) (increase(stowage_pool_sum_errors_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} on {{ $labels.node }} has returned bad blocks. Check its disk, and drain the pool if this goes on."
      - alert: StowagePoolNotReady
        expr: max by (pool, node) (stowage_pool_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} on {{ $labels.node }} is not ready. Run stowage doctor."
      - alert: StowagePoolFilling
        expr: >-
          max by (pool, node) (
            stowage_pool_used_bytes / (stowage_pool_used_bytes + stowage_pool_free_bytes)
            or stowage_pool_used_bytes / stowage_pool_capacity_bytes) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} on {{ $labels.node }} is more than 90% full. Grow it, add a pool, or free space in it or on its host."
      - alert: StowagePoolSlow
        expr: >-
          histogram_quantile(0.99, sum by (pool, node, le) (rate(stowage_pool_io_seconds_bucket{op=~"read|write"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} on {{ $labels.node }} takes over a second for 1% of its requests. Check its disk."
      - alert: StowageRebuildStalled
        expr: >-
          max by (volume) (changes(stowage_volume_rebuild_progress_ratio[15m]) == 0
          and rate(stowage_volume_rebuild_bytes_total[15m]) == 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The rebuild of volume {{ $labels.volume }} makes no progress. Run stowage volume get, and read the log of the agent."
      - alert: StowageBackupOverdue
        expr: max by (policy, volume) (stowage_backup_overdue) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The backup of volume {{ $labels.volume }} by {{ $labels.policy }} is overdue. Run stowage status."
      - alert: StowageBackupDamaged
        expr: max by (policy, volume) (stowage_backup_damaged) == 1
        labels: {severity: warning}
        annotations:
          summary: "A backup of volume {{ $labels.volume }} by {{ $labels.policy }} is damaged. Run stowage status."
      - alert: StowageBackupClockJumped
        expr: max by (policy) (stowage_backup_clock_problem) == 1
        labels: {severity: warning}
        annotations:
          summary: "Backup policy {{ $labels.policy }} has met a clock that jumped or is wrong. Run stowage status."
      - alert: StowageClockWrong
        expr: >-
          max by (instance) (abs(stowage_agent_time_seconds - timestamp(stowage_agent_time_seconds))
          or abs(stowage_operator_time_seconds - timestamp(stowage_operator_time_seconds))) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock at {{ $labels.instance }} is over 5 minutes from that of Prometheus. Check its time service."
      - alert: StowageDrainHeld
        expr: max by (node) (stowage_node_drain_held) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} cannot be drained, as it has the last good copy of a volume. Run stowage status."
      - alert: StowageAgentNotReady
        expr: max by (node) (stowage_agent_ready) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.node }} is not ready, so a rolling upgrade waits. Run stowage doctor."
      - alert: StowageAgentDisconnected
        expr: max by (node) (stowage_agent_gateway_connected) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.node }} does not reach the control plane. Run stowage doctor."
      - alert: StowageCertificateExpiring
        expr: >-
          max by (node) ((stowage_agent_certificate_expiry_timestamp_seconds - time())
          / (stowage_agent_certificate_expiry_timestamp_seconds - stowage_agent_certificate_issue_timestamp_seconds) < 0.2)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The certificate of the agent on {{ $labels.node }} was not renewed, and ends soon. Read the log of the agent."
      - alert: StowageAgentDown
        expr: max by (instance) (up{job="stowage-node"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent at {{ $labels.instance }} does not answer. Run stowage doctor."
      - alert: StowageControlPlaneDown
        expr: absent(up{job="stowage-operator"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No operator answers, so volumes pause at their next fault. Run stowage doctor."
