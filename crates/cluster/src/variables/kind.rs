//! What the reference calls each type of variable.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    num::NonZeroU16,
};

use inventory::Value;
use ipnet::{Ipv4Net, Ipv6Net};
use secret::Secret;

use crate::{variables::*, *};

pub trait Kind {
    const NAME: &'static str;
}

macro_rules! kinds {
    ($($name:literal: $($kind:ty),+;)*) => {
        $($(impl Kind for $kind { const NAME: &'static str = $name; })+)*
    };
}

impl<T> Kind for OneOf<T> {
    const NAME: &'static str = "choice";
}

kinds! {
    "boolean": bool;
    "number": u8, u16, u32, NonZeroU16, f64, Count;
    "text": String, Lines;
    "amount": Quantity;
    "password": Secret;
    "secret text": SecretLines;
    "word": Word;
    "words": List, AccessModes;
    "choice": Deployment, GrantMethod, PodNetwork, StorageKind, Termination, TlsVersion;
    "version": Version;
    "host name": DnsName;
    "address": Ipv4Addr, Ipv6Addr;
    "network": Ipv4Net, Ipv6Net;
    "range": PortRange, UidRange, McsRange;
    "URL": WebUrl;
    "path": Folder, Parent;
    "labels": Selector;
    "list": Vec<Value>;
    "mapping": Arguments, Pairs, Settings;
    "as described": Value;
}
