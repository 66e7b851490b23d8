# The least that a pod network is: a pod on the host's network that writes a CNI configuration.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: network, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: network }
  template:
    metadata:
      labels: { app: network }
    spec:
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      volumes: [{ name: cni, hostPath: { path: /etc/cni/net.d } }]
      containers:
      - name: network
        image: IMAGE
        volumeMounts: [{ name: cni, mountPath: /cni }]
        command:
        - sh
        - -c
        - |
          echo '{"cniVersion": "0.3.1", "name": "own", "type": "bridge", "isDefaultGateway": true, "ipMasq": true,
            "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.128.0.0/23"}}' >/cni/own
          mv /cni/own /cni/10-own.conf
          exec sleep 86400
