# Workers beside their keys, for coordinators elsewhere.
image: {repository: registry.example.com/probity}
coordinator: {enabled: false}
tokens: {worker: example-worker-token-for-checks}
keys: {existingSecret: probity-keys}
bindAddress: "[::]"
worker:
  server: https://probity.example.com
  disruptionBudget: {enabled: false}
  autoscaling:
    enabled: true
    metrics:
      - type: Resource
        resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
