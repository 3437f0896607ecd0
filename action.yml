name: fieldgate
description: Finds what a Kubernetes cluster would drop or refuse in manifests, charts, kustomizations, Flux and Argo CD
branding:
  icon: check-square
  color: blue

inputs:
  paths:
    description: Files, folders and charts, separated by white space
    default: .
  args:
    description: More flags for `fieldgate check`, separated by white space
    default: ''

runs:
  using: composite
  steps:
    - name: Note the job's PATH
      id: job
      shell: bash
      run: echo "path=$PATH" >> "$GITHUB_OUTPUT"
    - uses: actions/setup-node@v7
      with:
        node-version: 26
        package-manager-cache: false
    - name: Build fieldgate
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f dist/main.js || npm ci --no-audit --no-fund
    - name: Check
      shell: bash
      env:
        FIELDGATE: ${{ github.action_path }}/dist/main.js
        JOB_PATH: ${{ steps.job.outputs.path }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        # The job's later steps get back the Node that they had.
        echo "$JOB_PATH" >> "$GITHUB_PATH"
        set -o noglob
        node "$FIELDGATE" check --output github $ARGS -- $PATHS
