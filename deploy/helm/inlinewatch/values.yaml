# docs/kubernetes.md explains the chart, and values.schema.json checks these values.

image:
  # No image is published. Build one from the Containerfile, and push it to your registry.
  repository: inlinewatch
  # By default it is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Keys of inlinewatch.conf(5), such as `include: [prod/*]`. The chart itself sets db, listen,
# token_file and accept_file. A sample_hz above 0 adds the capability PERFMON.
settings:
  max_size: 2GiB

# The rules for regressions that are accepted, as in inlinewatch-diff(1).
acceptedRules: ""

# Where the pods have IPv6 addresses, set it to "[::]".
listenHost: 0.0.0.0

token:
  # A Secret whose key `token` holds one word. Without one, the chart makes a random token and keeps
  # it across upgrades. `helm template` cannot keep it, so name a Secret if you deploy that way.
  existingSecret: ""

database:
  # hostPath keeps the history when the pod is replaced, and after the chart is removed.
  # emptyDir loses it with the pod.
  volume: hostPath
  # The folder on each node. By default it is /var/lib/inlinewatch-helm/NAMESPACE/RELEASE.
  hostPath: ""

# The kubelet's podLogsDir. The names of its entries tell the daemon each process's namespace and
# pod. If it is empty, nothing is mounted.
podLogsDir: /var/log/pods

podMonitor:
  # It needs the Prometheus Operator. docs/kubernetes.md has a job for a plain Prometheus.
  enabled: false
  interval: 60s
  # The labels by which your Prometheus selects its monitors.
  labels: {}

shipping:
  # ClickHouse's HTTP address. Setting it adds a container that runs `inlinewatch ship`.
  clickhouse: ""
  database: inlinewatch
  scope: own
  intervalSeconds: 60
  # A Secret whose key `credentials` holds USER:PASSWORD.
  credentialsSecret: ""
  # A Secret whose key `ca.crt` holds the certificates to trust instead of the public ones.
  caSecret: ""
  resources:
    requests: {cpu: 5m, memory: 32Mi}
    limits: {memory: 256Mi}

# There is no limit on CPU, because a throttled daemon loses events while programs start.
resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 512Mi}

# Add seLinuxOptions or appArmorProfile here if the nodes need them.
podSecurityContext:
  seccompProfile:
    type: RuntimeDefault

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
