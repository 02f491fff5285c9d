# Fails a pull request that stops a call from being inlined. Save it as
# .github/workflows/inlining.yml, and set the repository variable INLINEWATCH_REPOSITORY to the
# URL from which inlinewatch can be cloned.
name: Inlining
on: pull_request
permissions:
  contents: read

jobs:
  inlining:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: 10.0.x

      - name: Install inlinewatch
        env:
          REPOSITORY: ${{ vars.INLINEWATCH_REPOSITORY }}
        run: |
          git clone --depth 1 "$REPOSITORY" "$RUNNER_TEMP/inlinewatch"
          cd "$RUNNER_TEMP/inlinewatch"
          sudo apt-get update
          sudo apt-get build-dep --yes ./
          autoreconf -i && ./configure && make -j"$(nproc)" && sudo make install

      - name: Build and analyze the solution
        run: inlinewatch analyze --quiet --db "$RUNNER_TEMP/ci.db" .

      - name: Write the summary
        run: >
          inlinewatch diff --db "$RUNNER_TEMP/ci.db" --baseline inlining.baseline
          --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Annotate the changes, and fail on a regression
        run: >
          inlinewatch diff --db "$RUNNER_TEMP/ci.db" --baseline inlining.baseline
          --format github --fail-on regression
