//! What each release runs on the cluster, and through which versions of its API.
