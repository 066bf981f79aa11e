#!/bin/sh
# Runs the Verdict that this folder came with, or else the one on the PATH. Helm installs a folder as a link to it.
built="$(cd "$HELM_PLUGIN_DIR" && pwd -P)/../../dist/verdict.js"
if [ -f "$built" ] && command -v node >/dev/null; then
  exec node "$built" helm "$@"
fi
if command -v verdict >/dev/null; then
  exec verdict helm "$@"
fi
echo "error: verdict is not on the PATH. Install it, or run 'npm ci' in the clone that holds this plugin" >&2
exit 2
