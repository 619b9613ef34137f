apiVersion: v2
name: probity
description: Measures how often an LLM keeps its JSON contract
type: application
version: 0.1.0
appVersion: "0.1.0"
# For the `sleep` action of a preStop hook.
kubeVersion: ">=1.30.0-0"
