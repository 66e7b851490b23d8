use std::sync::{Arc, PoisonError, RwLock};

/// A value that exists only once the cluster has made it, such as a bootstrap token.
///
/// One condition reads it from the cluster, on every run. Steps that use it run after that one.
pub struct Late<T>(Arc<Cell<T>>);

struct Cell<T> {
    name: &'static str,
    value: RwLock<Option<Arc<T>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LateId {
    pub name: &'static str,
    address: usize,
}

impl<T> Late<T> {
    pub fn new(name: &'static str) -> Self {
        Self(Arc::new(Cell { name, value: RwLock::new(None) }))
    }

    pub fn get(&self) -> Option<Arc<T>> {
        self.0.value.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set(&self, value: T) {
        *self.0.value.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(value));
    }
}

/// A [`Late`] of any type.
pub trait AnyLate: Send + Sync {
    fn id(&self) -> LateId;
    /// Makes it unknown again.
    fn forget(&self);
}

impl<T: Send + Sync> AnyLate for Late<T> {
    fn id(&self) -> LateId {
        LateId { name: self.0.name, address: Arc::as_ptr(&self.0).addr() }
    }

    fn forget(&self) {
        *self.0.value.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl<T> Clone for Late<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
