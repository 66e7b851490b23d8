# The metrics-server that can be built for the lab reads an older endpoint of the kubelets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: summaries}
rules: [{apiGroups: [""], resources: [nodes/stats], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: summaries}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: summaries}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: metrics-server}]
