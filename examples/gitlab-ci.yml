# Fails a merge request that stops a call from being inlined. Add it to .gitlab-ci.yml, and set the
# variable INLINEWATCH_REPOSITORY to the URL from which inlinewatch can be cloned.
inlining:
  image: mcr.microsoft.com/dotnet/sdk:10.0
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - git clone --depth 1 "$INLINEWATCH_REPOSITORY" /tmp/inlinewatch
    - cd /tmp/inlinewatch
    - apt-get update
    - apt-get build-dep --yes ./
    - autoreconf -i && ./configure && make -j"$(nproc)" && make install
    - cd "$CI_PROJECT_DIR"
  script:
    - inlinewatch analyze --quiet --db ci.db .
    - inlinewatch diff --db ci.db --baseline inlining.baseline
    - inlinewatch report --db ci.db --baseline inlining.baseline --output inlining.html
    - inlinewatch diff --db ci.db --baseline inlining.baseline --fail-on regression
      --format gitlab > inlining.json
  artifacts:
    when: always
    paths:
      - inlining.html
    reports:
      codequality: inlining.json
