#!/usr/bin/env bash
# The entry point of action.yml. Verdict itself writes the annotations and the job summary.
set -euo pipefail
trap 'echo "exit-code=$?" >> "$GITHUB_OUTPUT"' EXIT

refuse() {
  echo "::error title=Verdict::$1"
  exit 2
}

args=("$INPUT_COMMAND")
[ -z "$INPUT_NAMESPACE" ] || args+=("--namespace=$INPUT_NAMESPACE")
[ -z "$INPUT_CONTEXT" ] || args+=("--context=$INPUT_CONTEXT")
while read -r line; do
  line=${line%$'\r'}
  if [[ $line =~ ^(-[-[:alnum:]]+)\ +(.+)$ ]]; then
    args+=("${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}")
  elif [ -n "$line" ]; then
    args+=("$line")
  fi
done <<< "$INPUT_ARGS"

case $INPUT_COMMAND in
  wait)
    [ -z "$INPUT_SOURCE" ] || args+=("--filename=$INPUT_SOURCE")
    [ -z "$INPUT_TIMEOUT" ] || args+=("--timeout=$INPUT_TIMEOUT")
    [ -z "$INPUT_REVISION" ] || args+=("--revision=$INPUT_REVISION")
    # A flag would be taken for an object that is yet to come, and the job would wait for it.
    [[ ! $INPUT_TARGETS =~ (^|[[:space:]])- ]] || refuse 'The input targets takes no flags. Use the inputs namespace and args'
    read -ra targets <<< "-- ${INPUT_TARGETS//[$'\r\n']/ }"
    args+=("${targets[@]}")
    ;;
  preflight)
    [ -n "$INPUT_SOURCE" ] || refuse 'preflight needs the input source'
    [ -z "$INPUT_TARGETS$INPUT_TIMEOUT$INPUT_REVISION" ] || refuse 'targets, timeout and revision are only for wait'
    args+=(-- "$INPUT_SOURCE")
    ;;
  *) refuse 'The input command must be wait or preflight' ;;
esac

if [ -n "$INPUT_EXECUTABLE" ]; then
  command -v "$INPUT_EXECUTABLE" > /dev/null || refuse 'The input executable names no program'
  "$INPUT_EXECUTABLE" "${args[@]}"
  exit
fi

# The runner has downloaded the whole repository. A later step of the same job finds it built.
root=$GITHUB_ACTION_PATH/../..
if [ ! -f "$root/dist/verdict.js" ]; then
  (cd "$root" && npm ci --include=dev --ignore-scripts --no-audit --no-fund && node scripts/build.js --no-types) >&2 ||
    refuse 'Verdict could not be built. Add actions/setup-node before this step, or set the input executable'
fi
node "$root/dist/verdict.js" "${args[@]}"
