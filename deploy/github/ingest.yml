# Hands a published sweep to InferenceX-app, which ingests only the artifacts of an Actions run.
# Copy it to .github/workflows, and give it a self-hosted runner that reaches the daemon.
name: Ingest a sweep of sweepd

on:
  workflow_dispatch:
    inputs:
      sweep:
        description: The number of a published sweep
        required: true
        type: number

permissions: {}

jobs:
  ingest:
    runs-on: self-hosted
    env:
      SWEEP: ${{ inputs.sweep }}
    steps:
      - name: Export the sweep
        id: export
        env:
          SWEEPD_URL: ${{ vars.SWEEPD_URL }}
          SWEEPD_TOKEN: ${{ secrets.SWEEPD_TOKEN }}
        run: |
          if ! sweepd status "$SWEEP" --json | jq --exit-status .published_at; then
            echo "sweep $SWEEP is not published"
            exit 1
          fi
          sweepd export "$SWEEP" "$RUNNER_TEMP/export"
          if compgen -G "$RUNNER_TEMP/export/bmk_agentic_*"; then
            echo "event=ingest-agentic-results" >>"$GITHUB_OUTPUT"
          else
            echo "event=ingest-results" >>"$GITHUB_OUTPUT"
          fi

      # InferenceX-app takes each folder in an artifact of this name for an artifact of its own.
      - uses: actions/upload-artifact@v4
        with:
          name: reused-ingest-artifacts
          path: ${{ runner.temp }}/export
          if-no-files-found: error

      - name: Tell InferenceX-app
        env:
          GH_TOKEN: ${{ secrets.INFERENCEX_APP_TOKEN }}
          APP_REPOSITORY: ${{ vars.INFERENCEX_APP_REPOSITORY }}
          EVENT: ${{ steps.export.outputs.event }}
        run: |
          gh api "repos/$APP_REPOSITORY/dispatches" --raw-field "event_type=$EVENT" \
            --raw-field "client_payload[source-run-id]=$GITHUB_RUN_ID" \
            --raw-field "client_payload[merge-run-id]=$GITHUB_RUN_ID" \
            --raw-field "client_payload[database-target]=production"
