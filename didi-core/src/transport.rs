use std::{io, pin::Pin};

use async_trait::async_trait;
use futures::{Sink, Stream, StreamExt, stream::BoxStream};

/// A source of MCP clients. It moves whole messages and knows nothing of what they say.
#[async_trait]
pub trait Transport: Send {
    /// Waits for the next client. `None` means that no more will come.
    async fn accept(&mut self) -> io::Result<Option<Connection>>;
}

/// A transport for one client that is already connected.
#[async_trait]
impl Transport for Option<Connection> {
    async fn accept(&mut self) -> io::Result<Option<Connection>> {
        Ok(self.take())
    }
}

/// What a client sent.
#[derive(Debug)]
#[non_exhaustive]
pub enum Incoming {
    /// The bytes of one message or batch, not yet checked.
    Message(Vec<u8>),
    /// A message of more than this many bytes, which the transport dropped.
    Oversized(usize),
}

/// One client's two directions.
pub struct Connection {
    pub(crate) incoming: BoxStream<'static, io::Result<Incoming>>,
    pub(crate) outgoing: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,
}

impl Connection {
    /// Joins what the client sends with a sink for the JSON messages that go back to it.
    pub fn new(
        incoming: impl Stream<Item = io::Result<Incoming>> + Send + 'static,
        outgoing: impl Sink<String, Error = io::Error> + Send + 'static,
    ) -> Self {
        Self { incoming: incoming.boxed(), outgoing: Box::pin(outgoing) }
    }
}
