apiVersion: v1
kind: Pod
spec:
  securityContext:
    runAsNonRoot: true
    runAsUser: 65534
    seccompProfile: {type: RuntimeDefault}
  volumes:
    - name: out
      emptyDir: {}
  initContainers:
    - name: write
      image: {{ quote .Params.IMAGE }}
      command: [sh, -c]
      args:
        - echo "<h1>$TITLE</h1><p>Written by version {{ .OperatorVersion }}</p>" > /out/index.html
      env:
        - name: TITLE
          value: {{ html .Params.TITLE | quote }}
      volumeMounts:
        - name: out
          mountPath: /out
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
