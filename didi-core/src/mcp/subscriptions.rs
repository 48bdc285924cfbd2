//! `resources/subscribe` and `resources/unsubscribe`.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use serde::Serialize;
use sha2::{Digest, Sha256};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{
    handshake::Request,
    jsonrpc::{self, Reply, RpcError, complete, parse_params},
    peer::Peer,
    resources::{Params, find, text},
};
use crate::{
    Error, Server,
    context::{Caller, lock},
};

const POLL_TIME: Duration = Duration::from_millis(500);
const MAX_SUBSCRIPTIONS: usize = 64;

#[derive(Default)]
pub(super) struct Subscriptions(Mutex<HashMap<String, AbortOnDropHandle<()>>>);

#[derive(Serialize)]
struct Subscription<'a> {
    uri: &'a str,
    subscribed: bool,
    /// Whether this request made it so.
    changed: bool,
}

#[derive(Serialize)]
struct Updated<'a> {
    uri: &'a str,
}

/// Becoming unreadable is a change too.
async fn fingerprint(server: &Server, caller: &Caller, uri: &str) -> Option<[u8; 32]> {
    text(server, caller, uri).await.ok().map(|text| Sha256::digest(text).into())
}

async fn watch(peer: Weak<Peer>, caller: Caller, uri: String, mut last: Option<[u8; 32]>) {
    loop {
        tokio::time::sleep(POLL_TIME).await;
        let Some(peer) = peer.upgrade() else { return };
        let now = fingerprint(&peer.server, &caller, &uri).await;
        if std::mem::replace(&mut last, now) != now {
            peer.send(jsonrpc::outbound(None, "notifications/resources/updated", Updated { uri: &uri })).await;
        }
    }
}

pub(super) async fn subscribe(peer: &Arc<Peer>, request: &Request<'_>) -> Reply {
    let Params { uri } = parse_params(request.params)?;
    let refuse = |message| Err(RpcError::refused(&Error::invalid("uri", message)));
    if !find(&peer.server, &uri)?.0.subscribable {
        return refuse(format!("{uri} cannot be subscribed to."));
    }
    let caller = Caller { cancel: CancellationToken::new(), progress: None, ..request.caller.clone() };
    let first = fingerprint(&peer.server, &caller, &uri).await;
    let mut watches = lock(&peer.subscriptions.0);
    let changed = !watches.contains_key(&uri);
    if changed && watches.len() == MAX_SUBSCRIPTIONS {
        return refuse(format!("A client can have {MAX_SUBSCRIPTIONS} subscriptions."));
    }
    let start = || AbortOnDropHandle::new(tokio::spawn(watch(Arc::downgrade(peer), caller, uri.clone(), first)));
    watches.entry(uri.clone()).or_insert_with(start);
    complete(Subscription { uri: &uri, subscribed: true, changed })
}

pub(super) fn unsubscribe(peer: &Peer, request: &Request<'_>) -> Reply {
    let Params { uri } = parse_params(request.params)?;
    let changed = lock(&peer.subscriptions.0).remove(&uri).is_some();
    complete(Subscription { uri: &uri, subscribed: false, changed })
}
