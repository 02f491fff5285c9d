# Example Prometheus rules. They expect the scrape job to be named inlinewatch.
groups:
  - name: inlinewatch
    rules:
      - alert: InliningRegression
        expr: inlinewatch_regressions > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The latest build of {{ $labels.service }} no longer inlines some calls"
          description: "Run inlinewatch diff --service {{ $labels.service }} on {{ $labels.instance }}."

      - alert: InlinewatchDown
        expr: up{job="inlinewatch"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "inlinewatchd on {{ $labels.instance }} does not answer"
          description: "What is compiled in the meantime is not recorded."

      - alert: InlinewatchNotRecording
        expr: inlinewatch_recording == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "inlinewatchd on {{ $labels.instance }} cannot store anything"
          description: "inlinewatch status gives the cause, such as a full disk."

      # While the database cannot be written, neither can a gap: the last term covers that time.
      - alert: InlinewatchLosingEvents
        expr: >-
          increase(inlinewatch_gaps_total[15m]) > 0
          or ignoring (cause) increase(inlinewatch_dropped_bytes_total[15m]) > 0
          or ignoring (cause) increase(inlinewatch_unstored_events_total[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: "inlinewatchd on {{ $labels.instance }} has lost events{{ with $labels.cause }}: {{ . }}{{ end }}"
          description: "inlinewatch ps --all shows which processes have partial coverage."

      - alert: InlinewatchUnreachableProcess
        expr: inlinewatch_processes{state="unreachable"} > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "A .NET process on {{ $labels.instance }} cannot be recorded"
          description: "inlinewatch ps gives the cause and the remedy."

      - alert: InlinewatchLagging
        expr: inlinewatch_lag_seconds > 30
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "inlinewatchd on {{ $labels.instance }} is more than 30 s behind"
          description: "Its disk or its share of the CPU is too slow for what is being compiled."
