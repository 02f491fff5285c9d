apiVersion: v2
name: inlinewatch
description: Records the inlining decisions of every .NET process on each node
type: application
version: 1.1.0
appVersion: 1.1.0
kubeVersion: ">=1.25.0-0"
