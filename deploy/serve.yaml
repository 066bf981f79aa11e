# verdict serve for the cluster that it runs in. It needs a token first: see docs/guide/run-for-a-team.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: verdict-serve
  namespace: verdict
---
# Lists and watches only. No Secrets, and no logs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: verdict-serve
rules:
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - events
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - resourcequotas
      - serviceaccounts
      - services
    verbs: [list, watch]
  - apiGroups:
      - admissionregistration.k8s.io
      - apiextensions.k8s.io
      - apiregistration.k8s.io
      - apps
      - autoscaling
      - batch
      - coordination.k8s.io
      - discovery.k8s.io
      - networking.k8s.io
      - node.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - resource.k8s.io
      - scheduling.k8s.io
      - storage.k8s.io
      # Operators. Add the groups of yours: the page names each kind that it may not see.
      - acme.cert-manager.io
      - argoproj.io
      - cert-manager.io
      - external-secrets.io
      - gateway.networking.k8s.io
      - helm.toolkit.fluxcd.io
      - keda.sh
      - kustomize.toolkit.fluxcd.io
      - monitoring.coreos.com
      - source.toolkit.fluxcd.io
    resources: ["*"]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: verdict-serve
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: verdict-serve
subjects:
  - kind: ServiceAccount
    name: verdict-serve
    namespace: verdict
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: verdict-serve
  namespace: verdict
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: verdict-serve
  template:
    metadata:
      labels:
        app.kubernetes.io/name: verdict-serve
    spec:
      serviceAccountName: verdict-serve
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: verdict
          image: kube-verdict
          # For alerts, add --alertmanager=URL, --alert-label=cluster=NAME and --external-url=URL: see docs/reference/alerts.md.
          args: [serve, --all-namespaces, --address=0.0.0.0, --token-file=/etc/verdict/token]
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 3
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: token
              mountPath: /etc/verdict
              readOnly: true
      volumes:
        - name: token
          secret:
            secretName: verdict-serve
---
apiVersion: v1
kind: Service
metadata:
  name: verdict-serve
  namespace: verdict
spec:
  selector:
    app.kubernetes.io/name: verdict-serve
  ports:
    - name: http
      port: 80
      targetPort: http
