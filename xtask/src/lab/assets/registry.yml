version: 0.1
log:
  level: warn
storage:
  filesystem:
    rootdirectory: /srv
  maintenance:
    readonly:
      enabled: true
    uploadpurging:
      enabled: false
http:
  addr: :5000
