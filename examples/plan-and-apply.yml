# A GitHub Actions workflow that sweeps old preview clusters. One job saves a plan, a person reviews it, and a second job
# deletes no more than that plan lists.
#
# The runners need settle and credentials. The first job only reads: see `settle iam-policy eks teardown --dry-run`.
# Give the environment `teardown` required reviewers, so that the second job waits for one of them.
name: Sweep preview clusters

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

env:
  AWS_REGION: us-east-1
  # A plan only narrows a command, so both jobs give the same flags.
  SWEEP: --match-tag env=preview --exclude-tag keep --older-than 7d --regions all --delete-volumes

jobs:
  plan:
    runs-on: self-hosted
    steps:
      - run: settle eks teardown $SWEEP --dry-run --output json > plan.json
      - name: Show the reviewer what was saved
        if: ${{ !cancelled() }}
        run: settle show plan.json --output markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json

  apply:
    needs: plan
    environment: teardown
    runs-on: self-hosted
    steps:
      # The runner keeps its workspace, and exit 2 writes no report.
      - run: rm -f report.json
      - uses: actions/download-artifact@v4
        with:
          name: plan
      # After exit 3, run this job again: the same plan serves. After NotInPlan, run both jobs again.
      - run: settle eks teardown $SWEEP --plan plan.json --report report.json
      - name: Show what was deleted, and what goes on billing
        if: always()
        run: settle show report.json --output markdown >> "$GITHUB_STEP_SUMMARY"
