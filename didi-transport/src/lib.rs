//! Moving messages for `didi-core`. Each way of doing so is a cargo feature.
//!
//! | Feature | Gives |
//! | --- | --- |
//! | `stdio` | `stdio()`, MCP over standard input and output |
//! | `link-client` | `link::Link`, a server's connection to a host process |
//! | `link-host` | `link::Listener`, a host's end of that link, on plain threads |
//!
//! ```no_run
//! # #[cfg(feature = "stdio")]
//! # async fn serve(server: didi_core::Server) -> std::io::Result<()> {
//! server.serve(didi_transport::stdio()).await
//! # }
//! ```

#[cfg(feature = "stdio")]
mod lines;
#[cfg(feature = "link")]
pub mod link;
#[cfg(feature = "stdio")]
mod stdio;

#[cfg(feature = "stdio")]
pub use self::{
    lines::{MAX_LINE_BYTES, lines},
    stdio::stdio,
};
