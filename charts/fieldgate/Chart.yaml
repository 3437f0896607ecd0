apiVersion: v2
name: fieldgate
description: An admission webhook that refuses the manifest fields a cluster would silently drop
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0'
keywords: [admission, webhook, validation, helm]
