//! Reading many files of a host in one exchange.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use host::{Connection, Words, sh};
use tokio::sync::OnceCell;

use super::FILES;
use crate::{Error, Result};

/// What stands at a path. Links are followed.
#[derive(Clone, Default)]
pub struct Entry {
    pub link: Option<String>,
    pub exists: bool,
    pub is_directory: bool,
    pub mode: u32,
    pub owner: String,
    pub content: Vec<u8>,
}

pub(crate) struct Reader {
    connection: Arc<Connection>,
    /// The batch that a read joins, until it is sent.
    open: Mutex<Arc<Batch>>,
}

#[derive(Default)]
struct Batch {
    paths: Mutex<Vec<String>>,
    entries: OnceCell<Result<HashMap<String, Result<Entry>>>>,
}

impl Reader {
    pub(crate) fn new(connection: Arc<Connection>) -> Self {
        Self { connection, open: Mutex::default() }
    }

    pub(crate) async fn read(&self, path: &str) -> Result<Entry> {
        let batch = {
            let open = locked(&self.open);
            locked(&open.paths).push(path.to_owned());
            open.clone()
        };
        // Lets the futures that are polled beside this one add their paths.
        tokio::task::yield_now().await;
        let entries =
            batch.entries.get_or_init(|| self.send(&batch)).await.as_ref().map_err(Clone::clone)?;
        entries.get(path).cloned().unwrap_or(Err(host::Error::Unreadable("a file").into()))
    }

    async fn send(&self, batch: &Batch) -> Result<HashMap<String, Result<Entry>>> {
        *locked(&self.open) = Arc::default();
        let paths = locked(&batch.paths).clone();
        let output = self
            .connection
            .run(&sh!("read_files {}", Words(&paths)).using(FILES).secret_output())
            .await?;
        let text = output.text();
        let lines: Vec<&str> = text.lines().collect();
        let entries = paths.into_iter().zip(lines.chunks(3)).map(|(path, lines)| {
            let entry = entry(lines).ok_or_else(|| {
                Error::verdict(format!("cannot read {path}: it is over 8 MiB or is being written"))
            });
            (path, entry)
        });
        Ok(entries.collect())
    }
}

fn entry(lines: &[&str]) -> Option<Entry> {
    let &[link, about, content] = lines else { return None };
    let link = (!link.is_empty()).then(|| link.to_owned());
    let Some([kind, mode, owner, size]) =
        <[&str; 4]>::try_from(about.split(':').collect::<Vec<_>>()).ok()
    else {
        return Some(Entry { link, ..Entry::default() });
    };
    if kind == "regular file" && size != "0" && content.is_empty() {
        return None;
    }
    Some(Entry {
        link,
        exists: true,
        is_directory: kind == "directory",
        mode: u32::from_str_radix(mode, 8).ok()?,
        owner: owner.to_owned(),
        content: BASE64_STANDARD.decode(content).ok()?,
    })
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
