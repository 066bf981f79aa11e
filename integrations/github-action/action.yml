name: Verdict
description: Wait until a deploy really works, or check beforehand that it can. A failure is annotated with its cause and fix.
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: wait or preflight.
    default: wait
  targets:
    description: For wait, what to wait for, such as "helm/shop" or "deploy/web deploy/api". By default, the whole namespace.
  source:
    description: For wait, manifests that name the objects. For preflight, the manifests, kustomization or chart.
  namespace:
    description: By default, the context's.
  context:
    description: The kubeconfig context. The kubeconfig is the one that KUBECONFIG names, or ~/.kube/config.
  timeout:
    description: For wait, how long to wait at most, such as 10m. By default, 15m.
  revision:
    description: For wait, the commit or chart version that Argo CD or Flux must have delivered.
  args:
    description: More flags, one on each line with its value and no quotes, such as --deadline 5m.
  executable:
    description: A verdict that is already installed. By default, the action builds its own, which needs Node 20.12 or later.

outputs:
  exit-code:
    description: 0 passed, 1 failed, 2 bad input, 3 undecided or timed out, 4 no cluster.
    value: ${{ steps.verdict.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: verdict
      shell: bash
      # Inputs go through variables, so that none is read as shell code.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_REVISION: ${{ inputs.revision }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_EXECUTABLE: ${{ inputs.executable }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
