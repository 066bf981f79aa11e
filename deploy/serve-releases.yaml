# For verdict serve --releases, beside serve.yaml. Add that flag to the Deployment's args.
# Release records are Secrets, and a role cannot choose by label: this allows reading every Secret of the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-serve-releases
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: verdict-serve-releases
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: verdict-serve-releases
subjects:
  - kind: ServiceAccount
    name: verdict-serve
    namespace: verdict
