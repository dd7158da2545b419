apiVersion: v2
name: allot
description: A multi-tenant batch scheduler for Kubernetes
type: application
version: 0.1.0
appVersion: dev
keywords: [scheduler, batch, queues, gang]
