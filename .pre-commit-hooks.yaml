- id: fieldgate
  name: fieldgate
  description: Finds what a Kubernetes cluster would drop or refuse
  language: node
  # pre-commit installs this Node for the hook, whichever is the user's own. It takes only a whole version.
  language_version: 26.15.1
  entry: fieldgate check
  files: (\.ya?ml|/templates/.*\.tpl|/values\.schema\.json|(^|/)Kustomization)$
  # One run sees all files, so that a chart or kustomization is rendered once.
  require_serial: true
