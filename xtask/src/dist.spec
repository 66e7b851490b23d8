# RHEL 7's rpm cannot read zstd.
%define _binary_payload w9.gzdio
%define _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%define _build_id_links none
%define __os_install_post %{nil}

Name: cluster-install
Version: %{version}
Release: 1
Summary: Installs OpenShift 3 or Kubernetes from an openshift-ansible inventory
License: Unspecified
AutoReqProv: no
Requires: openssh-clients

%description
Checks, plans and installs a cluster over SSH, with no Ansible, Python or agent.

%install
mkdir -p %{buildroot}
cp -r '%{files_from}' %{buildroot}/usr

%files
/usr/bin/cluster-install
/usr/share/bash-completion/completions/*
/usr/share/fish/vendor_completions.d/*
/usr/share/zsh/site-functions/*
%doc /usr/share/doc/cluster-install
%doc /usr/share/man/man1/*
