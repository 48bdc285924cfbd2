//! The two servers that the editor runs by itself: its debug adapter and its language server.
//! They work without the addon.

mod connection;
mod locate;

use std::sync::Arc;

use didi_core::{Error, Remedy, Result, Status};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use tokio::sync::Mutex;

pub use self::{
    connection::{Connection, Nothing},
    locate::Endpoint,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Debugger,
    Language,
}

impl Service {
    fn title(self) -> &'static str {
        match self {
            Self::Debugger => "debug adapter",
            Self::Language => "language server",
        }
    }

    /// The editor's flag for its port.
    fn flag(self) -> &'static str {
        match self {
            Self::Debugger => "--dap-port",
            Self::Language => "--lsp-port",
        }
    }

    fn default_port(self) -> u16 {
        match self {
            Self::Debugger => 6006,
            Self::Language => 6005,
        }
    }

    pub fn lost(self) -> Error {
        let message = format!("The editor's {} has closed the connection.", self.title());
        Error::new(Status::NOT_CONNECTED, message, Remedy::call("editor_launch", "The editor may have ended."))
    }
}

/// Whether a service can be reached.
#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Reach {
    connected: bool,
    #[serde(flatten)]
    endpoint: Option<Endpoint>,
    /// Why not.
    reason: Option<String>,
    #[schemars(with = "Option<serde_json::Value>")]
    remedy: Option<Remedy>,
}

impl Reach {
    pub fn failed(error: &Error) -> Self {
        Self { reason: Some(error.to_string()), remedy: error.remedy().cloned(), ..Self::default() }
    }
}

impl From<Endpoint> for Reach {
    fn from(endpoint: Endpoint) -> Self {
        Self { connected: true, endpoint: Some(endpoint), ..Self::default() }
    }
}

/// A connection that is made when it is first needed, and again when it has closed.
pub struct Kept<T>(Mutex<Option<Arc<T>>>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: AsRef<Connection>> Kept<T> {
    pub async fn get_or(&self, connect: impl Future<Output = Result<Arc<T>>>) -> Result<Arc<T>> {
        let mut kept = self.0.lock().await;
        match kept.take().filter(|client| T::as_ref(client).is_open()) {
            Some(client) => Ok(Arc::clone(kept.insert(client))),
            None => Ok(Arc::clone(kept.insert(connect.await?))),
        }
    }

    pub async fn take(&self) -> Option<Arc<T>> {
        self.0.lock().await.take().filter(|client| T::as_ref(client).is_open())
    }
}
