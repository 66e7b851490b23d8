//! What the inventory says of the cluster's storage classes.

use cluster::{
    Export, Pods, Reader, Stateful, Usually,
    variables::{DnsName, Folder, OneOf, Word},
};

cluster::variables! {
    /// Whether claims get volumes from a default StorageClass. False deletes it, and keeps the volumes. Default: true, but for a cluster that was installed without.
    INSTALL: bool = "kubernetes_storage", only Kubernetes;
    /// The default class: `local-path`, a folder of the pod's node, or `nfs`. Default: local-path.
    CLASS: OneOf<Class> = "kubernetes_storage_class", only Kubernetes;
    /// The nodes' folder, in whose `volumes` the class `local-path` has its data. Default: /var/lib/install-data.
    LOCAL_FOLDER: Folder = "kubernetes_storage_local_directory", only Kubernetes;
    /// The server of the class `nfs`. Default: the host in `[nfs]`.
    NFS_HOST: DnsName = "kubernetes_storage_nfs_host", only Kubernetes;
    /// Its export. Default: /exports/volumes.
    NFS_PATH: Folder = "kubernetes_storage_nfs_path", only Kubernetes;
    /// The image of local-path-provisioner.
    IMAGE: Word = "kubernetes_storage_image", only Kubernetes;
    /// An image with a shell, which makes and deletes the volumes' folders.
    HELPER_IMAGE: Word = "kubernetes_storage_helper_image", only Kubernetes;
}

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", const_into_str)]
pub enum Class {
    LocalPath,
    Nfs,
}

pub(super) const LOCAL: &str = Class::LocalPath.into_str();
pub(super) const NFS: &str = Class::Nfs.into_str();

pub struct Storage {
    pub(super) pods: Pods,
    pub(super) helper_image: String,
    pub(super) local_folder: String,
    /// Set if `nfs` is the default class.
    pub(super) nfs: Option<Nfs>,
}

pub(super) struct Nfs {
    pub server: String,
    pub export: Export,
    /// Whether the server is the host in `[nfs]`.
    pub is_ours: bool,
}

pub(super) fn read(reader: Reader) -> Storage {
    let (vars, software) = (reader.vars, reader.software);
    let usual = || software.of_docker_hub("rancher", "local-path-provisioner", "v0.0.36");
    // It elects no leader, so there is one.
    let pods = Pods {
        image: reader.word(&IMAGE).unwrap_or_else(usual),
        replicas: 1,
        placement: reader.place("the provisioner of volumes", None, Usually::Masters),
    };
    let folder = vars.get(&LOCAL_FOLDER).map_or_else(|| Stateful::ROOT.into(), |it| it.0);
    let nfs = match vars.get(&CLASS) {
        None | Some(OneOf(Class::LocalPath)) => None,
        Some(OneOf(Class::Nfs)) => nfs(reader),
    };
    Storage {
        pods,
        helper_image: reader
            .word(&HELPER_IMAGE)
            .unwrap_or_else(|| software.library("busybox", "1.37.0")),
        local_folder: format!("{folder}/volumes"),
        nfs,
    }
}

fn nfs(Reader { vars, hosts, .. }: Reader) -> Option<Nfs> {
    let ours = hosts.iter().find(|it| it.roles.nfs).map(|it| it.name().to_string());
    let Some(server) = vars.get(&NFS_HOST).map(|it| it.0).or(ours.clone()) else {
        vars.reject(&CLASS, format!("is {NFS}, and needs a host in [nfs], or {NFS_HOST}"));
        return None;
    };
    let path = vars.get(&NFS_PATH).map_or_else(|| "/exports/volumes".into(), |it| it.0);
    // Many images give their data to their own user as they start, and a volume's files must be deletable.
    let export = Export { path, clients: None, squashes_root: false };
    Some(Nfs { is_ours: Some(&server) == ours.as_ref(), server, export })
}
