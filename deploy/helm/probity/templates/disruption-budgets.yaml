{{- range $component := ternary (list "coordinator" "worker") (list "worker") .Values.coordinator.enabled }}
{{- $budget := (get $.Values $component).disruptionBudget }}
{{- if $budget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "probity.name" $ }}-{{ $component }}
  labels: {{- include "probity.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ $budget.maxUnavailable }}
  # Otherwise a database outage, which makes every coordinator unready, would block node drains.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "probity.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
