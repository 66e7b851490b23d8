//! Pods whose memory and processor the inventory decides.

use cluster::{
    Pods, Reader,
    variables::{Quantity, Variable},
};
use manifests::formats::without_nulls;
use serde_json::{Value, json};

pub struct SizedPods {
    pub pods: Pods,
    /// A container's `resources`.
    pub resources: Value,
}

/// A variable, if there is one, and its default, if that is not empty.
pub type Amount = (Option<&'static Variable<Quantity>>, &'static str);

/// Each of `memory` and `cpu` is a request and a limit.
pub fn resources(reader: Reader, memory: [Amount; 2], cpu: [Amount; 2]) -> Value {
    let read = |(variable, default): Amount| {
        let given = variable.and_then(|it| reader.vars.get(it));
        given.or((!default.is_empty()).then(|| Quantity(default.into())))
    };
    let [memory, cpu] = [memory, cpu].map(|pair| match pair.map(read) {
        // The API refuses a request above the limit, which a lowered limit alone would give.
        [Some(request), Some(limit)] if request.amount() > limit.amount() => {
            [Some(limit.clone()), Some(limit)]
        }
        sound => sound,
    });
    without_nulls(json!({
        "requests": { "memory": memory[0], "cpu": cpu[0] },
        "limits": { "memory": memory[1], "cpu": cpu[1] },
    }))
}
