{{- $password := randAlphaNum 20 }}
{{- range list "shop" "shop-copy" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ . }}
stringData:
  password: {{ $password }}
  greeting: {{ $.Values.greeting }}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop
  creationTimestamp: null
spec:
  serviceName: shop
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
      annotations:
        checksum/secret: {{ sha256sum $password }}
        licence: {{ .Values.licence | quote }}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: shop
        image: {{ .Values.image }}
        command: [sh, -c, "echo {{ .Values.greeting }} >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
        resources:
          requests: { cpu: 0.01 }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: migrate
        image: {{ .Values.image }}
        command: [sh, -c, "sleep 2; echo {{ .Values.greeting }}"]
---
apiVersion: v1
kind: Pod
metadata:
  name: test
  annotations:
    helm.sh/hook: test
spec:
  containers: [{ name: test, image: absent }]
