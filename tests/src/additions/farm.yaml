apiVersion: farm.test/v1
kind: Goose
metadata: { name: gus, namespace: farm }
spec: { colour: grey }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: farm }
spec:
  replicas: 1
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{ name: feed, secret: { secretName: feed, defaultMode: 0444 } }]
      containers:
      - name: web
        image: IMAGE
        command: [sleep, "86400"]
        env: [{ name: LICENCE, value: hunter2-in-the-environment }]
---
apiVersion: v1
kind: Secret
metadata: { name: feed, namespace: farm }
stringData: { recipe: hunter2-in-a-secret }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: farmer }
rules:
- apiGroups: [farm.test]
  resources: [geese]
  resourceNames: [gus]
  verbs: [get]
---
apiVersion: v1
kind: Namespace
metadata: { name: farm }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: earlier }
data: { by: the inventory }
