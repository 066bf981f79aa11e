# Values for the argo-cd chart (https://github.com/argoproj/argo-helm) that add the "Why?" tab.
# Create the ConfigMap first: docs/guide/argo-cd.md has the commands.
# Helm replaces lists. If your own values set these two, add the entries there.
server:
  volumes:
    - name: verdict-extension
      configMap:
        name: verdict-extension
  volumeMounts:
    - name: verdict-extension
      # Argo CD skips symbolic links, which a ConfigMap's files are unless they are mounted with subPath.
      mountPath: /tmp/extensions/verdict/extension-verdict.js
      subPath: extension-verdict.js
      readOnly: true
