//! One message a line.

use std::io;

use didi_core::{Connection, Incoming};
use futures::{sink, stream};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

/// The longest line that is read. A longer one is skipped and refused.
pub const MAX_LINE_BYTES: usize = 32 << 20;
const BUFFER_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A connection that carries one message a line over any pair of byte streams.
pub fn lines(
    input: impl AsyncRead + Unpin + Send + 'static,
    output: impl AsyncWrite + Unpin + Send + 'static,
) -> Connection {
    let incoming = stream::try_unfold(BufReader::with_capacity(BUFFER_BYTES, input), |mut input| async move {
        Ok(next_message(&mut input).await?.map(|message| (message, input)))
    });
    let outgoing = sink::unfold(output, |mut output, mut message: String| async move {
        message.push('\n');
        output.write_all(message.as_bytes()).await?;
        output.flush().await?;
        Ok(output)
    });
    Connection::new(incoming, outgoing)
}

async fn next_message(input: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<Option<Incoming>> {
    let mut line = Vec::new();
    let mut oversized = false;
    loop {
        line.clear();
        let read = input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line).await?;
        if read > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            oversized = true;
        } else if oversized {
            return Ok(Some(Incoming::Oversized(MAX_LINE_BYTES)));
        } else if read == 0 {
            return Ok(None);
        } else {
            // Windows shells put a byte order mark in front of what they pipe.
            let message = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii();
            if !message.is_empty() {
                return Ok(Some(Incoming::Message(message.to_vec())));
            }
        }
    }
}
