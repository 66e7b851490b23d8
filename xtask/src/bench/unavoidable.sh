# With the archive of a finished host as input: its packages, its images, and its API server.
# shellcheck disable=SC2046 # The ledger's names are split into arguments.
set -e
ledger=/var/lib/install/v1/ledger
noted() { sed -n "s/^$1 //p" $ledger; }

cat >/var/tmp/finished.tar
tar -xPf /var/tmp/finished.tar $ledger /etc/yum.repos.d/install.repo
yum -y install $(noted package)
tar -xPf /var/tmp/finished.tar
mkdir -p $(noted folder)
systemctl daemon-reload
systemctl start docker
for image in $(noted image); do docker pull "$image"; done
[ -e /etc/origin/master/master-config.yaml ] || exit 0
systemctl start origin-node
timeout 600 sh -c 'until curl -ksf https://127.0.0.1:8443/healthz; do sleep 0.25; done'
