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
    - name: Build fieldgate
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f dist/main.js || npm ci --no-audit --no-fund
    - name: Check
      shell: bash
      env:
        FIELDGATE: ${{ github.action_path }}/dist/main.js
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        set -o noglob
        node "$FIELDGATE" check --output github $ARGS -- $PATHS
