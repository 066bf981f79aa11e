apiVersion: kudo.dev/v1beta1
parameters:
  - name: TITLE
    description: The heading of the page.
    default: Hello
  - name: REPLICAS
    description: How many web servers run.
    type: integer
    default: 1
  - name: IMAGE
    description: A BusyBox image, which both writes and serves the page.
    default: busybox:1.37
