{{- if .Values.coordinator.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "probity.name" . }}
  labels: {{- include "probity.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "probity.selector" (list . "coordinator") | nindent 4 }}
  ports:
    - name: probity
      port: {{ .Values.service.port }}
      targetPort: probity
      {{- with .Values.service.appProtocol }}
      appProtocol: {{ quote . }}
      {{- end }}
{{- end }}
