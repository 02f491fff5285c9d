# inlinewatch beside one program, within the Pod Security Standard "restricted".
# Replace the two images. docs/kubernetes.md explains the rest.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      # The daemon reaches the program's socket and files through /proc. For that the two
      # containers must share their processes, and have the same user and group.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1654
        runAsGroup: 1654
        seccompProfile:
          type: RuntimeDefault
      containers:
        # It comes first, so that it is started first. It has no probe, because a failed
        # readiness probe would take the program out of its Service.
        - name: inlinewatch
          image: inlinewatch:1.1.0
          args:
            - --max-size=256MiB
          env:
            - name: INLINEWATCH_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: INLINEWATCH_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: INLINEWATCH_POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: inlinewatch
              mountPath: /var/lib/inlinewatch
        - name: shop
          image: shop:1.1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The runtime makes its diagnostics socket here. The daemon needs no mount of it.
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: inlinewatch
          emptyDir: {}
        - name: tmp
          emptyDir: {}
