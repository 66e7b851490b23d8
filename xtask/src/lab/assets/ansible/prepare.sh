# Runs on a host once the archive is unpacked, with $REPOSITORY set.
set -eu

rpm --upgrade --replacepkgs /usr/libexec/lab/ansible/provides.rpm
# A CentOS 7 host starts with these two.
yum --assumeyes --nogpgcheck --repofrompath=preinstalled,"$REPOSITORY" install chrony tuned
systemctl daemon-reload
systemctl enable --now NetworkManager
