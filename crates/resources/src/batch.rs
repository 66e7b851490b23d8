//! Combines concurrent queries of one kind to a host, such as file reads, into one command.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use host::{Connection, Output, Script};
use tokio::sync::OnceCell;

use crate::Result;

/// How long a batch waits for concurrent queries to join it.
const GATHERING: Duration = Duration::from_millis(2);

/// A read-only query that one script answers for many names, such as paths or units.
pub(crate) trait Question {
    type Answer: Clone;

    fn script(&self, names: &[String]) -> Script;

    /// In the order of the names.
    fn answers(&self, names: &[String], output: &Output) -> Vec<Result<Self::Answer>>;
}

pub(crate) struct Batcher<Q: Question> {
    question: Q,
    /// The batch that a name joins, until it is sent.
    open: Mutex<Arc<Batch<Q::Answer>>>,
}

struct Batch<A> {
    names: Mutex<BTreeSet<String>>,
    answers: OnceCell<Result<BTreeMap<String, Result<A>>>>,
}

impl<A> Default for Batch<A> {
    fn default() -> Self {
        Self { names: Mutex::default(), answers: OnceCell::new() }
    }
}

impl<Q: Question> Batcher<Q> {
    pub(crate) fn new(question: Q) -> Self {
        Self { question, open: Mutex::default() }
    }

    pub(crate) async fn ask(&self, name: &str, connection: &Connection) -> Result<Q::Answer> {
        let batch = {
            let open = locked(&self.open);
            locked(&open.names).insert(name.to_owned());
            open.clone()
        };
        let send = async || {
            tokio::time::sleep(GATHERING).await;
            self.close(&batch);
            let names = Vec::from_iter(locked(&batch.names).clone());
            let output = connection.run(&self.question.script(&names)).await?;
            let answers = self.question.answers(&names, &output);
            Ok(names.into_iter().zip(answers).collect())
        };
        let answers = batch.answers.get_or_init(send).await.as_ref().map_err(Clone::clone)?;
        answers.get(name).cloned().unwrap_or(Err(host::Error::Unreadable("its state").into()))
    }

    /// Stops names from joining `batch`. A cancelled attempt to send it may have done so already.
    fn close(&self, batch: &Arc<Batch<Q::Answer>>) {
        let mut open = locked(&self.open);
        if Arc::ptr_eq(&open, batch) {
            *open = Arc::default();
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
