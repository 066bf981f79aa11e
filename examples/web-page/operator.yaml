apiVersion: kudo.dev/v1beta1
name: web-page
operatorVersion: 0.1.0
kubernetesVersion: 1.25.0
description: A pipe task writes a page, and a web server serves it.
tasks:
  - name: write
    kind: Pipe
    spec:
      pod: pipe-pod.yaml
      pipe:
        - file: /out/index.html
          kind: ConfigMap
          key: page
  - name: serve
    kind: Apply
    spec:
      resources:
        - deployment.yaml
        - service.yaml
plans:
  deploy:
    strategy: serial
    phases:
      - name: main
        strategy: serial
        steps:
          - name: page
            tasks: [write]
          - name: server
            tasks: [serve]
