# Shift-Y asks why, about the selected object. k9s fills in the capitalised variables.
# They reach the shell as arguments, so that no name is read as shell code.
plugins:
  verdict:
    shortCut: Shift-Y
    description: Why? (Verdict)
    scopes: [all]
    command: sh
    background: false
    args:
      - -c
      - 'env "$@"; printf "\nPress Enter to go back. "; read -r _'
      - sh
      - KUBECONFIG=$KUBECONFIG
      - verdict
      - check
      - --context=$CONTEXT
      - --namespace=$NAMESPACE
      - --
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
