{{- $scaling := .Values.worker.autoscaling }}
{{- if $scaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "probity.name" . }}-worker
  labels: {{- include "probity.labels" . | nindent 4 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "probity.name" . }}-worker
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    {{- with $scaling.metrics }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    # Leases, not the queue: more workers cannot shorten a queue that waits on a provider's quota.
    - type: External
      external:
        metric: {name: probity_leases}
        target:
          type: AverageValue
          averageValue: {{ mul .Values.worker.concurrency $scaling.busyPercent 10 }}m
    {{- end }}
{{- end }}
