Name: lab-provides
Version: 1
Release: 1.lab
Summary: Answers for packages that openshift-ansible asks for and the lab lacks
License: None
BuildArch: noarch
Provides: NetworkManager ansible atomic bash-completion bind-utils epel-release httpd-tools iproute
Provides: logrotate ntp openssl skopeo yum-utils
Provides: PyYAML dbus-python libselinux-python libsemanage-python python-dbus python-docker-py
Provides: python-ipaddress
Provides: ceph-common cifs-utils device-mapper-multipath glusterfs-fuse iscsi-initiator-utils
Provides: samba-client samba-common
Provides: cockpit-bridge cockpit-docker cockpit-system cockpit-ws
%description
%files
