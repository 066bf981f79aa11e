# Helm 3's format, which Helm 4 also reads.
name: verdict
version: 0.1.0
usage: upgrade a release, wait until it works, and say why if it does not
description: |-
  helm verdict upgrade NAME CHART [HELM FLAGS] [--rollback-on-failure]
  helm verdict install NAME CHART [HELM FLAGS]
  helm verdict status NAME
platformCommand:
  - command: sh
    args: ["$HELM_PLUGIN_DIR/verdict.sh"]
  - os: windows
    command: verdict
    args: [helm]
