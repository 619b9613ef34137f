{{- $this := list . "worker" }}
{{- $own := .Values.worker }}
{{- $ca := .Values.tls.ca }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "probity.name" . }}-worker
  labels: {{- include "probity.labels" . | nindent 4 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  # A worker that starts and is then turned away must not count as rolled out.
  minReadySeconds: 10
  selector:
    matchLabels: {{- include "probity.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "probity.selector" $this | nindent 8 }}
        {{- with $own.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/endpoints: {{ toJson .Values.endpoints | sha256sum | quote }}
        checksum/secrets: {{ list .Values.keys .Values.tokens.worker | toJson | sha256sum | quote }}
        {{- with $own.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "probity.pod" $this | nindent 6 }}
      terminationGracePeriodSeconds: {{ $own.terminationGracePeriodSeconds }}
      containers:
        - {{- include "probity.container" $this | nindent 10 }}
          args:
            - worker
            - {{ printf "--server=%s" (include "probity.server" .) | quote }}
            - --concurrency={{ $own.concurrency }}
            - --health={{ .Values.bindAddress }}:7431
            {{- if .Values.endpoints }}
            - --endpoints=/etc/probity/endpoints/endpoints.yaml
            {{- end }}
            {{- if $ca.existingSecret }}
            - --tls-ca=/etc/probity/ca/ca.crt
            {{- end }}
            {{- with $own.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - name: PROBITY_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ include "probity.secretName" (list . "tokens") }}
                  key: worker
            {{- include "probity.env" $this | nindent 12 }}
          {{- if or .Values.keys.existingSecret .Values.keys.values }}
          envFrom:
            - secretRef:
                name: {{ include "probity.secretName" (list . "keys") }}
          {{- end }}
          ports:
            - {name: health, containerPort: 7431}
          # No traffic comes to a worker. Readiness holds back a roll-out of workers that cannot start.
          readinessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          {{- if or .Values.endpoints $ca.existingSecret $own.extraVolumeMounts }}
          volumeMounts:
            {{- if .Values.endpoints }}
            - {name: endpoints, mountPath: /etc/probity/endpoints, readOnly: true}
            {{- end }}
            {{- if $ca.existingSecret }}
            - {name: ca, mountPath: /etc/probity/ca, readOnly: true}
            {{- end }}
            {{- with $own.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- end }}
      {{- if or .Values.endpoints $ca.existingSecret $own.extraVolumes }}
      volumes:
        {{- if .Values.endpoints }}
        - name: endpoints
          configMap:
            name: {{ include "probity.name" . }}-endpoints
        {{- end }}
        {{- if $ca.existingSecret }}
        - name: ca
          secret:
            secretName: {{ quote $ca.existingSecret }}
            items:
              - {key: {{ quote $ca.key }}, path: ca.crt}
        {{- end }}
        {{- with $own.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
