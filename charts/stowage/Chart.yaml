apiVersion: v2
name: stowage
description: Replicated block volumes for Kubernetes, made from the nodes' own disks
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.31.0-0"
keywords: [storage, csi, iscsi, replication]
