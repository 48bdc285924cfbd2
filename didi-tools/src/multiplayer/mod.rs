//! Replication, remote calls, and games that play together.

#[cfg(feature = "server")]
mod lobby;
#[cfg(feature = "bridge")]
mod peers;
mod remote;
mod replication;
#[cfg(feature = "server")]
mod wire;

use didi_core::Toolset;

pub use self::{remote::*, replication::*};

const MULTIPLAYER: Toolset =
    Toolset::new("multiplayer", "Spawners, synchronizers, RPCs, a lobby, and headless peers to test them.");
