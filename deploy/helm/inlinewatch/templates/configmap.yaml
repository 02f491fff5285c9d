{{- if .Values.acceptedRules }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "inlinewatch.metadata" . | nindent 2 }}
data:
  rules: {{ toJson .Values.acceptedRules }}
{{- end }}
