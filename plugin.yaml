name: fieldgate
version: 0.1.0
usage: try every write of an install or upgrade as a dry run
description: Says what "helm install" or "helm upgrade" would lose or fail on, and changes nothing.
command: node $HELM_PLUGIN_DIR/dist/main.js helm-plugin
hooks:
  # A checkout has to be built, which "npm ci" does.
  install: cd "$HELM_PLUGIN_DIR" && if [ ! -f dist/main.js ]; then npm ci; fi
  update: cd "$HELM_PLUGIN_DIR" && npm ci
