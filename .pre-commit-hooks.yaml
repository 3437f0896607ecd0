- id: fieldgate
  name: fieldgate
  description: Finds what a Kubernetes cluster would drop or refuse
  language: node
  entry: fieldgate check
  files: (\.ya?ml|/templates/.*\.tpl|/values\.schema\.json|(^|/)Kustomization)$
  # One run sees all files, so that a chart or kustomization is rendered once.
  require_serial: true
