//! Frames: a little-endian `u32` length, then that many bytes of JSON.

use std::{io, time::Duration};

use didi_core::{Error, Object, Remedy, Result, Status};
use interprocess::local_socket::{GenericFilePath, Name, ToFsName};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::Identity;

pub(super) const MAX_FRAME_BYTES: usize = 128 << 20;
pub(super) const HANDSHAKE_TIME: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ToHost {
    Hello {
        token: String,
        /// The server's, all of whose connections share a lock.
        #[serde(default)]
        pid: u32,
        /// Whether it wants the host to itself.
        #[serde(default)]
        exclusive: bool,
    },
    Call(Call),
    /// Drops a call if it has not started.
    Withdraw {
        id: u64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ToClient {
    Welcome(Identity),
    /// The server with this pid has the host to itself.
    Locked {
        holder: u32,
    },
    /// The host's last words before it hangs up.
    Rejected {
        reason: String,
    },
    Reply {
        id: u64,
        reply: Reply,
    },
    /// The call has not started, and never will.
    Withdrawn {
        id: u64,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub id: u64,
    pub op: String,
    pub dry_run: bool,
    pub arguments: Box<RawValue>,
    #[serde(default)]
    pub client: String,
    pub memo: Option<Value>,
}

/// The refusal of a call to a host that the server `holder` has to itself.
pub fn locked_by(holder: u32) -> Error {
    let message = format!("The server with pid {holder} was started with --exclusive, and has this session to itself.");
    Error::new(Status::LOCKED, message, Remedy::retry_after(Duration::from_secs(5)))
        .with("holder_pid", holder)
        .with("outcome", "not_started")
}

/// A host's answer to one call.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The op's output or plan, or its refusal.
    pub result: Result<Box<RawValue>>,
    /// Facts to pass on beside it.
    pub notes: Object,
}

pub(super) fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; size_of::<u32>()];
    serde_json::to_writer(&mut frame, message)?;
    let length = frame.len() - size_of::<u32>();
    check_length(length, MAX_FRAME_BYTES)?;
    frame[..size_of::<u32>()].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(frame)
}

pub(super) fn check_length(length: usize, limit: usize) -> io::Result<()> {
    if length > limit {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("a frame of {length} bytes is past the limit of {limit}"),
        ));
    }
    Ok(())
}

pub(super) fn socket_name(endpoint: &str) -> io::Result<Name<'_>> {
    endpoint.to_fs_name::<GenericFilePath>()
}
