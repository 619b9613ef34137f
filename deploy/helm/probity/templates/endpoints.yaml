{{- with .Values.endpoints }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "probity.name" $ }}-endpoints
  labels: {{- include "probity.labels" $ | nindent 4 }}
data:
  endpoints.yaml: |
    {{- toYaml (dict "endpoints" .) | nindent 4 }}
{{- end }}
