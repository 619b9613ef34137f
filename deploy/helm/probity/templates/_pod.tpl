{{/* What coordinators and workers have alike. Each takes (list $ COMPONENT). */}}

{{- define "probity.pod" -}}
{{- $root := first . -}}
{{- $own := get $root.Values (last .) -}}
# Links would add variables such as PROBITY_PORT, named after the Service, among Probity's own.
enableServiceLinks: false
automountServiceAccountToken: false
securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 2 }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "probity.selector" . | nindent 8 }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $own $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "probity.container" -}}
{{- $root := first . -}}
{{- $image := $root.Values.image -}}
{{- $repository := required "set image.repository: build deploy/Dockerfile and push it to your registry" $image.repository -}}
name: {{ last . }}
image: {{ printf "%s:%s" $repository ($image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext: {{- toYaml $root.Values.securityContext | nindent 2 }}
resources: {{- toYaml (get $root.Values (last .)).resources | nindent 2 }}
{{- end -}}

{{- define "probity.env" -}}
{{- $values := (first .).Values -}}
- name: PROBITY_LOG
  value: {{ quote $values.log.level }}
- name: PROBITY_LOG_FORMAT
  value: {{ quote $values.log.format }}
{{- with (get $values (last .)).extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end -}}
