//! The simple forms of `ipaddr`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use minijinja::Value;

use super::{Call, Filter};
use crate::error::{Fault, Result};
use crate::value::{is_list, items};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("ipaddr", |call| ipaddr(call, |_| true)),
    ("ipv4", |call| ipaddr(call, IpAddr::is_ipv4)),
    ("ipv6", |call| ipaddr(call, IpAddr::is_ipv6)),
];

/// False for what is not an address. Of a list, the answers that there are.
fn ipaddr(call: &Call, is_wanted: fn(&IpAddr) -> bool) -> Result<Value> {
    let query = call.text_or(0, "query", "")?;
    let ask = |value: &Value| {
        let text = value.as_str().unwrap_or_default();
        let net = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        match net.ok().filter(|net| is_wanted(&net.addr())) {
            Some(_) if query.is_empty() => Ok(value.clone()),
            Some(net) => answer(net, &query).ok_or_else(|| {
                Fault::unsupported(format!("the ipaddr query {}", call.frame.show(&query)))
            }),
            None => Ok(false.into()),
        }
    };
    if !is_list(call.subject) {
        return ask(call.subject);
    }
    let answers = items(call.subject)?.iter().map(ask).collect::<Result<Vec<_>>>()?;
    Ok(answers.into_iter().filter(Value::is_true).collect())
}

fn answer(net: IpNet, query: &str) -> Option<Value> {
    let host_bits = net.max_prefix_len() - net.prefix_len();
    let is_network = host_bits > 0 && net.addr() == net.network();
    Some(match query {
        "address" => (!is_network || host_bits == 1).then(|| net.addr().to_string()).into(),
        "broadcast" => (host_bits > 1).then(|| net.broadcast().to_string()).into(),
        "host" => (!is_network).then(|| net.to_string()).into(),
        "net" => is_network.then(|| net.to_string()).into(),
        "netmask" => net.netmask().to_string().into(),
        "network" => net.network().to_string().into(),
        "prefix" => net.prefix_len().into(),
        "size" => 1_u128.checked_shl(host_bits.into())?.into(),
        "subnet" => net.trunc().to_string().into(),
        index => match nth(net, index.parse().ok()?) {
            _ if host_bits == 0 => net.addr().to_string().into(),
            Some(address) => format!("{address}/{}", net.prefix_len()).into(),
            None => false.into(),
        },
    })
}

/// A negative index counts from the end.
fn nth(net: IpNet, index: i64) -> Option<IpAddr> {
    let (base, offset) =
        if index < 0 { (net.broadcast(), index + 1) } else { (net.network(), index) };
    let address: IpAddr = match base {
        IpAddr::V4(base) => {
            Ipv4Addr::from(base.to_bits().checked_add_signed(offset.try_into().ok()?)?).into()
        }
        IpAddr::V6(base) => {
            Ipv6Addr::from(base.to_bits().checked_add_signed(offset.into())?).into()
        }
    };
    net.contains(&address).then_some(address)
}
