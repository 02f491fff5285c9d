{{- define "inlinewatch.name" -}}
{{- if contains .Chart.Name .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
{{ .Release.Name }}-{{ .Chart.Name }}
{{- end -}}
{{- end -}}

{{- define "inlinewatch.selector" -}}
app.kubernetes.io/name: inlinewatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "inlinewatch.metadata" -}}
name: {{ include "inlinewatch.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "inlinewatch.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "inlinewatch.tokenSecret" -}}
{{ .Values.token.existingSecret | default (include "inlinewatch.name" .) | quote }}
{{- end -}}

{{/* Helm reads a number from a file as a float, and would print 20260101 as 2.0260101e+07. */}}
{{- define "inlinewatch.text" -}}
{{ kindIs "float64" . | ternary (int64 .) . }}
{{- end -}}

{{- define "inlinewatch.image" -}}
{{- $tag := include "inlinewatch.text" (.Values.image.tag | default .Chart.AppVersion) -}}
image: {{ printf "%s:%s" .Values.image.repository $tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{/* In an argument, the kubelet would replace $(NAME) with a variable, and $$ with $. */}}
{{- define "inlinewatch.argument" -}}
{{ replace "$" "$$" . | quote }}
{{- end -}}

{{/* A list becomes one option for each item. */}}
{{- define "inlinewatch.settings" -}}
{{- range $key, $value := .Values.settings }}
{{- range (kindIs "slice" $value | ternary $value (list $value)) }}
- {{ printf "--%s=%s" (replace "_" "-" $key) (include "inlinewatch.text" .) | include "inlinewatch.argument" }}
{{- end }}
{{- end }}
{{- end -}}
