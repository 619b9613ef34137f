{{- if and .Values.coordinator.enabled .Values.ingress.enabled }}
{{- $host := required "set ingress.host" .Values.ingress.host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "probity.name" . }}
  labels: {{- include "probity.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "probity.name" . }}
                port: {name: probity}
{{- end }}
