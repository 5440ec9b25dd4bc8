# For "promtool test rules". Each alert stays quiet at first, and then fires for the faulty subject alone.
rule_files: [../../../../../charts/stowage/files/monitoring/rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_phase{volume="v",phase="Faulted",pod="1"}', values: 1x20}
      - {series: 'stowage_volume_phase{volume="v",phase="Faulted",pod="2"}', values: 1x20}
      - {series: 'stowage_volume_phase{volume="w",phase="Faulted"}', values: 0x20}
      - {series: 'stowage_volume_phase{volume="w",phase="Healthy"}', values: 1x20}
    alert_rule_test:
      - {alertname: StowageVolumeFaulted, eval_time: 1m, exp_alerts: []}
      - alertname: StowageVolumeFaulted
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, volume: v}
            exp_annotations: {summary: "Volume v has no in-sync replica, or too few shards, within reach. Bring back a node that has one."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_phase{volume="v",phase="Degraded"}', values: 1x20}
      - {series: 'stowage_volume_phase{volume="healed",phase="Degraded"}', values: 1x10 0x10}
    alert_rule_test:
      - {alertname: StowageVolumeDegraded, eval_time: 14m, exp_alerts: []}
      - alertname: StowageVolumeDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, volume: v}
            exp_annotations: {summary: "Volume v has too few replicas in sync. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_replicas_in_sync{volume="v"}', values: 1x40}
      - {series: 'stowage_volume_replicas_wanted{volume="v"}', values: 3x40}
      - {series: 'stowage_volume_replicas_in_sync{volume="single"}', values: 1x40}
      - {series: 'stowage_volume_replicas_wanted{volume="single"}', values: 1x40}
    alert_rule_test:
      - {alertname: StowageVolumeOnLastCopy, eval_time: 29m, exp_alerts: []}
      - alertname: StowageVolumeOnLastCopy
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: critical, volume: v}
            exp_annotations: {summary: "Volume v has only one good copy. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_failures_tolerated{volume="v"}', values: 0x40}
      - {series: 'stowage_volume_shards_in_sync{volume="v"}', values: 4x40}
      - {series: 'stowage_volume_shards_wanted{volume="v"}', values: 6x40}
      - {series: 'stowage_volume_failures_tolerated{volume="spare"}', values: 1x40}
      - {series: 'stowage_volume_shards_in_sync{volume="spare"}', values: 5x40}
      - {series: 'stowage_volume_shards_wanted{volume="spare"}', values: 6x40}
      - {series: 'stowage_volume_failures_tolerated{volume="single"}', values: 0x40}
      - {series: 'stowage_volume_fold_stalled{volume="v",node="a"}', values: 1x40}
      - {series: 'stowage_volume_fold_stalled{volume="spare",node="a"}', values: 1x5 0x35}
      - {series: 'stowage_volume_nfs_ready{volume="files"}', values: 0x10 1x30}
      - {series: 'stowage_volume_node_connected{volume="disk",node="a"}', values: 1x40}
      - {series: 'stowage_volume_node_connected{volume="disk",node="b"}', values: 0x10 1x30}
    alert_rule_test:
      - {alertname: StowageNfsServerDown, eval_time: 4m, exp_alerts: []}
      - alertname: StowageNfsServerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, volume: files}
            exp_annotations: {summary: "The NFS server of volume files is not ready. Run stowage status."}
      - {alertname: StowageSharerCutOff, eval_time: 4m, exp_alerts: []}
      - alertname: StowageSharerCutOff
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, volume: disk, node: b}
            exp_annotations: {summary: "b does not reach the target of volume disk. Run stowage status."}
      - {alertname: StowageVolumeWithoutSpareShard, eval_time: 29m, exp_alerts: []}
      - alertname: StowageVolumeWithoutSpareShard
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: critical, volume: v}
            exp_annotations: {summary: "Volume v can lose no further node. Run stowage status."}
      - {alertname: StowageVolumeFoldStalled, eval_time: 14m, exp_alerts: []}
      - alertname: StowageVolumeFoldStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, volume: v, node: a}
            exp_annotations: {summary: "Volume v cannot fold its writes into its shards. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_paused{volume="v",node="a"}', values: 1x20}
      - {series: 'stowage_volume_paused{volume="w",node="a"}', values: 1 0x20}
    alert_rule_test:
      - {alertname: StowageVolumePaused, eval_time: 1m, exp_alerts: []}
      - alertname: StowageVolumePaused
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, volume: v, node: a}
            exp_annotations: {summary: "I/O of volume v on a waits. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_io_errors_total{volume="v",node="a"}', values: 0x4 2x20}
      - {series: 'stowage_volume_io_errors_total{volume="old",node="a"}', values: 7x20}
      - {series: 'stowage_volume_failed{volume="v",node="a"}', values: 0x20}
    alert_rule_test:
      - {alertname: StowageVolumeFailing, eval_time: 3m, exp_alerts: []}
      - alertname: StowageVolumeFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, volume: v, node: a}
            exp_annotations: {summary: "Volume v on a answers with I/O errors. Run stowage status, and read the log of the agent."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_unrecoverable_blocks_total{volume="v",node="a"}', values: _x5 3x20}
      - {series: 'stowage_volume_unrecoverable_blocks_total{volume="w",node="a"}', values: 0x20}
    alert_rule_test:
      - {alertname: StowageBlocksLost, eval_time: 3m, exp_alerts: []}
      - alertname: StowageBlocksLost
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, volume: v}
            exp_annotations: {summary: "Volume v has blocks without a good copy. Restore the files that cannot be read."}
  - interval: 1m
    input_series:
      - {series: 'stowage_pool_sum_errors_total{pool="p",node="a"}', values: 0x4 1x20}
      - {series: 'stowage_pool_sum_errors_total{pool="q",node="a"}', values: 5x20}
    alert_rule_test:
      - {alertname: StowageSumErrors, eval_time: 3m, exp_alerts: []}
      - alertname: StowageSumErrors
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, pool: p, node: a}
            exp_annotations: {summary: "Pool p on a has returned bad blocks. Check its disk, and drain the pool if this goes on."}
  - interval: 1m
    input_series:
      - {series: 'stowage_pool_ready{pool="p",node="a"}', values: 0x20}
      - {series: 'stowage_pool_ready{pool="q",node="a"}', values: 1x20}
    alert_rule_test:
      - {alertname: StowagePoolNotReady, eval_time: 9m, exp_alerts: []}
      - alertname: StowagePoolNotReady
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, pool: p, node: a}
            exp_annotations: {summary: "Pool p on a is not ready. Run stowage doctor."}
  - interval: 1m
    input_series:
      - {series: 'stowage_pool_used_bytes{pool="p",node="a"}', values: 91x20}
      - {series: 'stowage_pool_capacity_bytes{pool="p",node="a"}', values: 100x20}
      - {series: 'stowage_pool_used_bytes{pool="q",node="a"}', values: 89x20}
      - {series: 'stowage_pool_free_bytes{pool="q",node="a"}', values: 11x20}
      - {series: 'stowage_pool_used_bytes{pool="r",node="a"}', values: 20x20}
      - {series: 'stowage_pool_free_bytes{pool="r",node="a"}', values: 1x20}
      - {series: 'stowage_pool_capacity_bytes{pool="r",node="a"}', values: 100x20}
      - {series: 'stowage_pool_capacity_bytes{pool="q",node="a"}', values: 100x20}
    alert_rule_test:
      - {alertname: StowagePoolFilling, eval_time: 14m, exp_alerts: []}
      - alertname: StowagePoolFilling
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, pool: p, node: a}
            exp_annotations: {summary: "Pool p on a is more than 90% full. Grow it, add a pool, or free space in it or on its host."}
          - exp_labels: {severity: warning, pool: r, node: a}
            exp_annotations: {summary: "Pool r on a is more than 90% full. Grow it, add a pool, or free space in it or on its host."}
  - interval: 1m
    input_series:
      - {series: 'stowage_pool_io_seconds_bucket{pool="p",node="a",op="write",le="1.0"}', values: 0+90x20}
      - {series: 'stowage_pool_io_seconds_bucket{pool="p",node="a",op="write",le="5.0"}', values: 0+100x20}
      - {series: 'stowage_pool_io_seconds_bucket{pool="p",node="a",op="write",le="+Inf"}', values: 0+100x20}
      - {series: 'stowage_pool_io_seconds_bucket{pool="q",node="a",op="write",le="1.0"}', values: 0+100x20}
      - {series: 'stowage_pool_io_seconds_bucket{pool="q",node="a",op="write",le="5.0"}', values: 0+100x20}
      - {series: 'stowage_pool_io_seconds_bucket{pool="q",node="a",op="write",le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - {alertname: StowagePoolSlow, eval_time: 9m, exp_alerts: []}
      - alertname: StowagePoolSlow
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, pool: p, node: a}
            exp_annotations: {summary: "Pool p on a takes over a second for 1% of its requests. Check its disk."}
  - interval: 1m
    input_series:
      - {series: 'stowage_volume_rebuild_progress_ratio{volume="v"}', values: 0.5x20}
      - {series: 'stowage_volume_rebuild_bytes_total{volume="v"}', values: 9x20}
      - {series: 'stowage_volume_rebuild_progress_ratio{volume="w"}', values: 0+0.01x20}
      - {series: 'stowage_volume_rebuild_bytes_total{volume="w"}', values: 9x20}
    alert_rule_test:
      - {alertname: StowageRebuildStalled, eval_time: 14m, exp_alerts: []}
      - alertname: StowageRebuildStalled
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, volume: v}
            exp_annotations: {summary: "The rebuild of volume v makes no progress. Run stowage volume get, and read the log of the agent."}
  - interval: 1m
    input_series:
      - {series: 'stowage_backup_overdue{policy="daily",volume="v"}', values: 1x20}
      - {series: 'stowage_backup_overdue{policy="daily",volume="w"}', values: 0x20}
    alert_rule_test:
      - {alertname: StowageBackupOverdue, eval_time: 14m, exp_alerts: []}
      - alertname: StowageBackupOverdue
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, policy: daily, volume: v}
            exp_annotations: {summary: "The backup of volume v by daily is overdue. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_backup_damaged{policy="daily",volume="v"}', values: 0x4 1x5}
    alert_rule_test:
      - {alertname: StowageBackupDamaged, eval_time: 4m, exp_alerts: []}
      - alertname: StowageBackupDamaged
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, policy: daily, volume: v}
            exp_annotations: {summary: "A backup of volume v by daily is damaged. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_backup_clock_problem{policy="daily"}', values: 0x4 1x5}
      - {series: 'stowage_backup_clock_problem{policy="weekly"}', values: 0x10}
    alert_rule_test:
      - {alertname: StowageBackupClockJumped, eval_time: 4m, exp_alerts: []}
      - alertname: StowageBackupClockJumped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, policy: daily}
            exp_annotations: {summary: "Backup policy daily has met a clock that jumped or is wrong. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_agent_time_seconds{instance="ahead",node="a"}', values: 31536000+60x10}
      - {series: 'stowage_agent_time_seconds{instance="close",node="b"}', values: 200+60x10}
      - {series: 'stowage_operator_time_seconds{instance="behind"}', values: -400+60x10}
      - {series: 'stowage_operator_time_seconds{instance="right"}', values: 0+60x10}
    alert_rule_test:
      - {alertname: StowageClockWrong, eval_time: 4m, exp_alerts: []}
      - alertname: StowageClockWrong
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ahead}
            exp_annotations: {summary: "The clock at ahead is over 5 minutes from that of Prometheus. Check its time service."}
          - exp_labels: {severity: warning, instance: behind}
            exp_annotations: {summary: "The clock at behind is over 5 minutes from that of Prometheus. Check its time service."}
  - interval: 1m
    input_series:
      - {series: 'stowage_node_drain_held{node="a"}', values: 1x40}
      - {series: 'stowage_node_drain_held{node="b"}', values: 0x40}
    alert_rule_test:
      - {alertname: StowageDrainHeld, eval_time: 29m, exp_alerts: []}
      - alertname: StowageDrainHeld
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "a cannot be drained, as it has the last good copy of a volume. Run stowage status."}
  - interval: 1m
    input_series:
      - {series: 'stowage_agent_ready{node="a"}', values: 0x20}
      - {series: 'stowage_agent_ready{node="b"}', values: 0x5 1x20}
    alert_rule_test:
      - {alertname: StowageAgentNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: StowageAgentNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "The agent on a is not ready, so a rolling upgrade waits. Run stowage doctor."}
  - interval: 1m
    input_series:
      - {series: 'stowage_agent_gateway_connected{node="a"}', values: 0x20}
      - {series: 'stowage_agent_gateway_connected{node="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: StowageAgentDisconnected, eval_time: 4m, exp_alerts: []}
      - alertname: StowageAgentDisconnected
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: "The agent on a does not reach the control plane. Run stowage doctor."}
  - interval: 1m
    input_series:
      - {series: 'stowage_agent_certificate_expiry_timestamp_seconds{node="a"}', values: 3000x50}
      - {series: 'stowage_agent_certificate_issue_timestamp_seconds{node="a"}', values: 0x50}
      - {series: 'stowage_agent_certificate_expiry_timestamp_seconds{node="b"}', values: 3000x20 4200x30}
      - {series: 'stowage_agent_certificate_issue_timestamp_seconds{node="b"}', values: 0x20 1200x30}
    alert_rule_test:
      - {alertname: StowageCertificateExpiring, eval_time: 44m, exp_alerts: []}
      - alertname: StowageCertificateExpiring
        eval_time: 47m
        exp_alerts:
          - exp_labels: {severity: critical, node: a}
            exp_annotations: {summary: "The certificate of the agent on a was not renewed, and ends soon. Read the log of the agent."}
  - interval: 1m
    input_series:
      - {series: 'up{job="stowage-node",instance="a"}', values: 0x20}
      - {series: 'up{job="stowage-node",instance="b"}', values: 1x20}
      - {series: 'up{job="other",instance="c"}', values: 0x20}
    alert_rule_test:
      - {alertname: StowageAgentDown, eval_time: 4m, exp_alerts: []}
      - alertname: StowageAgentDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The agent at a does not answer. Run stowage doctor."}
  - interval: 1m
    input_series:
      - {series: 'up{job="stowage-operator",instance="a"}', values: 0x20}
      - {series: 'up{job="stowage-operator",instance="b"}', values: 1x9 0x20}
    alert_rule_test:
      - {alertname: StowageControlPlaneDown, eval_time: 12m, exp_alerts: []}
      - alertname: StowageControlPlaneDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No operator answers, so volumes pause at their next fault. Run stowage doctor."}
