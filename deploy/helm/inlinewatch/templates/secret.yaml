{{- if not .Values.token.existingSecret }}
{{- $installed := lookup "v1" "Secret" .Release.Namespace (include "inlinewatch.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "inlinewatch.metadata" . | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $installed | quote }}
{{- end }}
