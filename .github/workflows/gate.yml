name: gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  laws:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2

      - name: Run the laws
        run: cargo laws --deny-skips --out reports

      - name: Fetch the last run of main
        id: base
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        uses: actions/cache/restore@v4
        with:
          path: base
          key: laws-${{ github.event.pull_request.base.sha }}
          restore-keys: laws-

      # A pull request that means to drop a law says so with a label.
      - name: Show what changed in the laws
        if: ${{ !cancelled() && steps.base.outputs.cache-matched-key && hashFiles('reports/report.json') }}
        env:
          DENY: ${{ !contains(github.event.pull_request.labels.*.name, 'weakens-laws') && '--deny-losses' || '' }}
        run: cargo laws report reports --against base ${DENY:+"$DENY"}

      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('reports/report.md') }}
        run: cat reports/report.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: laws
          path: reports

      - name: Keep this run for pull requests to compare with
        if: github.event_name == 'push'
        run: mkdir base && cp reports/report.json base
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: base
          key: laws-${{ github.sha }}

  mutants:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo laws mutants
