//! Asking a person to confirm a call. Before 2026-07-28 the server sends a request and waits;
//! from then on it answers `input_required` and the client calls again.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    availability::Meta,
    jsonrpc::{Reply, RpcError, input_required},
    peer::Peer,
};
use crate::{
    Server,
    context::{Caller, lock},
    pipeline::{Approval, Question, TOKEN_LIFETIME, Verdict},
};

const METHOD: &str = "elicitation/create";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Form<'a> {
    mode: &'static str,
    message: &'a str,
    requested_schema: Value,
}

impl<'a> Form<'a> {
    fn of(question: &'a Question) -> Self {
        let confirm = json!({ "type": "boolean", "title": "Make this change", "default": true });
        let requested_schema = json!({ "type": "object", "properties": { "confirm": confirm } });
        Self { mode: "form", message: &question.message, requested_schema }
    }
}

#[derive(Deserialize)]
struct Filled {
    action: Verdict,
    content: Option<Fields>,
}

#[derive(Deserialize)]
struct Fields {
    confirm: Option<bool>,
}

impl Filled {
    /// Sending the form with its box cleared is a no.
    fn verdict(self) -> Verdict {
        let cleared = self.content.is_some_and(|fields| fields.confirm == Some(false));
        if self.action == Verdict::Accept && cleared { Verdict::Decline } else { self.action }
    }
}

#[derive(Deserialize)]
pub(super) struct Responses {
    didi_confirm_mutation: Option<Filled>,
}

pub(super) async fn ask(peer: &Peer, question: &Question, caller: &Caller) -> Approval {
    let asking = timeout(TOKEN_LIFETIME, peer.ask::<Filled>(METHOD, Form::of(question)));
    let filled = caller.cancel.run_until_cancelled(asking).await.and_then(Result::ok).flatten();
    Approval { token: question.token.clone(), verdict: filled.map_or(Verdict::Cancel, Filled::verdict) }
}

pub(super) fn hand_over(question: &Question) -> Reply {
    #[derive(Serialize)]
    struct Elicit<'a> {
        method: &'static str,
        params: Form<'a>,
    }
    #[derive(Serialize)]
    struct Requests<'a> {
        didi_confirm_mutation: Elicit<'a>,
    }
    #[derive(Serialize)]
    struct Previewed<P> {
        mutation_preview: P,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct InputRequired<'a, P> {
        input_requests: Requests<'a>,
        request_state: &'a str,
        #[serde(rename = "_meta")]
        meta: Meta<Previewed<P>>,
    }
    input_required(InputRequired {
        input_requests: Requests { didi_confirm_mutation: Elicit { method: METHOD, params: Form::of(question) } },
        request_state: &question.token,
        meta: Meta { didi: Previewed { mutation_preview: &question.preview } },
    })
}

pub(super) fn resume(
    server: &Server,
    tool: &str,
    state: String,
    responses: Option<Responses>,
) -> Result<Approval, RpcError> {
    if !lock(&server.0.tokens).awaits_person(&state, tool) {
        return Err(RpcError::invalid_params(format!("The requestState is not from an open question about {tool}.")));
    }
    let filled = responses.and_then(|responses| responses.didi_confirm_mutation);
    let filled = filled.ok_or_else(|| RpcError::invalid_params("inputResponses needs didi_confirm_mutation."))?;
    Ok(Approval { token: state, verdict: filled.verdict() })
}
