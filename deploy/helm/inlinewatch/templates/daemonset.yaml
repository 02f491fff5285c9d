{{- $shipping := .Values.shipping -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "inlinewatch.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "inlinewatch.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "inlinewatch.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        kubectl.kubernetes.io/default-container: inlinewatch
        {{- with .Values.acceptedRules }}
        checksum/accepted-rules: {{ sha256sum . | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The daemon ends its traces, and stores what it has read.
      terminationGracePeriodSeconds: 45
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      containers:
        - name: inlinewatch
          {{- include "inlinewatch.image" . | nindent 10 }}
          args:
            - --db=/var/lib/inlinewatch/inlinewatch.db
            - --listen={{ .Values.listenHost }}:8185
            - --token-file=/etc/inlinewatch/token/token
            {{- if .Values.acceptedRules }}
            - --accept-file=/etc/inlinewatch/accepted/rules
            {{- end }}
            {{- include "inlinewatch.settings" . | trim | nindent 12 }}
          env:
            - name: INLINEWATCH_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- if .Values.podLogsDir }}
            - name: INLINEWATCH_POD_LOGS
              value: /var/log/pods
            {{- end }}
          ports:
            - name: http
              containerPort: 8185
          # Two minutes, as a worker that has crashed may be replaced only after a pause.
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            # Kubernetes gives capabilities to no other user.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # docs/operations.md says what each is for.
            capabilities:
              drop: [ALL]
              add:
                - SETUID
                - SETGID
                - SYS_PTRACE
                - DAC_READ_SEARCH
                - KILL
                {{- if (.Values.settings | default dict).sample_hz }}
                - PERFMON
                {{- end }}
          volumeMounts:
            - {name: database, mountPath: /var/lib/inlinewatch}
            - {name: token, mountPath: /etc/inlinewatch/token, readOnly: true}
            {{- if .Values.podLogsDir }}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            {{- end }}
            {{- if .Values.acceptedRules }}
            - {name: accepted, mountPath: /etc/inlinewatch/accepted, readOnly: true}
            {{- end }}
        {{- if $shipping.clickhouse }}
        - name: ship
          {{- include "inlinewatch.image" . | nindent 10 }}
          command: [inlinewatch, ship]
          args:
            - {{ print "--clickhouse=" $shipping.clickhouse | include "inlinewatch.argument" }}
            - {{ print "--database=" $shipping.database | include "inlinewatch.argument" }}
            - --host=$(INLINEWATCH_NODE)
            - --scope={{ $shipping.scope }}
            - --interval={{ $shipping.intervalSeconds }}
            - --state=/var/lib/inlinewatch/ship.json
            {{- if $shipping.credentialsSecret }}
            - --credentials=/etc/inlinewatch/clickhouse/credentials
            {{- end }}
            {{- if $shipping.caSecret }}
            - --ca-file=/etc/inlinewatch/ca/ca.crt
            {{- end }}
          env:
            - name: INLINEWATCH_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: INLINEWATCH_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "inlinewatch.tokenSecret" . }}, key: token}
          resources: {{ toJson $shipping.resources }}
          securityContext:
            # It sees the node's processes, and could signal those of its user. So that is a rare one.
            runAsUser: 48185
            runAsGroup: 48185
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: cursor, mountPath: /var/lib/inlinewatch}
            {{- if $shipping.credentialsSecret }}
            - {name: clickhouse, mountPath: /etc/inlinewatch/clickhouse, readOnly: true}
            {{- end }}
            {{- if $shipping.caSecret }}
            - {name: ca, mountPath: /etc/inlinewatch/ca, readOnly: true}
            {{- end }}
        {{- end }}
      volumes:
        - name: database
          {{- if eq .Values.database.volume "hostPath" }}
          {{- $folder := printf "/var/lib/inlinewatch-helm/%s/%s" .Release.Namespace .Release.Name }}
          hostPath:
            path: {{ .Values.database.hostPath | default $folder | quote }}
            type: DirectoryOrCreate
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: token
          secret:
            secretName: {{ include "inlinewatch.tokenSecret" . }}
            defaultMode: 0400
        {{- with .Values.podLogsDir }}
        - name: pod-logs
          hostPath: {path: {{ quote . }}, type: Directory}
        {{- end }}
        {{- if .Values.acceptedRules }}
        - name: accepted
          configMap: {name: {{ include "inlinewatch.name" . }}}
        {{- end }}
        {{- if $shipping.clickhouse }}
        # A new pod sends everything again, and ClickHouse counts it once.
        - name: cursor
          emptyDir: {}
        {{- with $shipping.credentialsSecret }}
        - name: clickhouse
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with $shipping.caSecret }}
        - name: ca
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- end }}
