//! `tools/list` and `tools/call`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    availability::{Availability, Link, Meta},
    elicitation::{self, Responses},
    handshake::Request,
    jsonrpc::{self, Reply, RpcError, complete, parse_params, volatile},
    peer::Peer,
    tasks,
};
use crate::{
    Answer, Confirmation, Failure, JobState, JobStatus, Object, Profile, ToolListing,
    pipeline::{Call, Outcome},
    toolsets::Enabled,
};

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    listing: ToolListing<'a>,
    #[serde(rename = "_meta")]
    meta: Meta<ToolMeta<'a>>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct ToolMeta<'a> {
    #[serde(flatten)]
    availability: Availability,
    legacy: bool,
    canonical: Option<&'a str>,
    toolset: Option<&'a str>,
    #[serde(flatten)]
    link: Option<Link<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListMeta<'a> {
    #[serde(flatten)]
    link: Link<'a>,
    tool_profile: Profile,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct List<'a> {
    tools: Vec<Listed<'a>>,
    #[serde(rename = "_meta")]
    meta: Option<Meta<ListMeta<'a>>>,
}

pub(super) async fn list(Peer { server, client, .. }: &Peer, request: &Request<'_>) -> Reply {
    let session = server.session(request.caller.session_id.as_deref()).await;
    let link = Link::new(server, session.as_ref());
    // A smaller profile says once what the full one repeats for each tool.
    let tool_profile = server.settings().profile;
    let repeats_link = tool_profile == Profile::Full;
    let enabled = client.state.value::<Enabled>();
    let is_listed =
        |tool: &ToolListing| tool.toolset().is_none_or(|toolset| server.starts_with(&toolset) || enabled.has(&toolset));
    let tools = server.tools().filter(is_listed).map(|listing| {
        let canonical = listing.alias_of();
        let policy = &listing.entry.policy;
        let (availability, legacy) =
            (Availability::new(policy, session.as_ref()), policy.legacy || canonical.is_some());
        let didi = ToolMeta {
            availability,
            legacy,
            canonical,
            toolset: policy.toolset.map(|toolset| toolset.name),
            link: repeats_link.then_some(link),
        };
        Listed { listing, meta: Meta { didi } }
    });
    volatile(List {
        tools: tools.collect(),
        meta: (!repeats_link).then_some(Meta { didi: ListMeta { link, tool_profile } }),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallParams {
    name: String,
    #[serde(default)]
    arguments: Value,
    request_state: Option<String>,
    input_responses: Option<Responses>,
}

pub(super) async fn call(peer: &Peer, request: &Request<'_>) -> Reply {
    let params: CallParams = parse_params(request.params)?;
    let (name, tool) = peer.server.find(&params.name).map_err(|error| RpcError::refused(&error))?;
    let resume = |state| elicitation::resume(&peer.server, name, state, params.input_responses);
    let mut call = Call {
        arguments: params.arguments,
        caller: request.caller.clone(),
        can_ask: request.capabilities.elicits,
        approval: params.request_state.map(resume).transpose()?,
        brief_session: request.capabilities.omits_session_descriptor,
        follows_tasks: request.stateless && request.capabilities.follows_tasks,
    };
    loop {
        let enabled = peer.client.state.value::<Enabled>();
        let sets_listed = enabled.count();
        let outcome = peer.client.run(name, tool, call.clone()).await;
        // A client without a handshake is sent nothing unasked, and is told never to keep the list.
        if enabled.count() > sets_listed && !request.stateless {
            peer.send(jsonrpc::outbound(None, "notifications/tools/list_changed", Object::new())).await;
        }
        match outcome {
            Ok(Outcome::Done(Answer { job: Some(job), .. }))
                if call.follows_tasks && job.state == JobState::Working =>
            {
                return tasks::hand_over(&peer.server, &job.job_id);
            }
            Ok(Outcome::Done(answer)) => return result(&Ok(answer), request),
            Ok(Outcome::Ask(question)) if request.stateless => return elicitation::hand_over(&question),
            Ok(Outcome::Ask(question)) => call.approval = Some(elicitation::ask(peer, &question, &call.caller).await),
            Err(failure) => return failed(&failure),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(super) enum Content<'a> {
    Text { text: String },
    Image { data: String, mime_type: &'a str },
}

impl Content<'_> {
    fn json(value: &impl Serialize) -> Self {
        Self::Text { text: serde_json::to_string(value).expect("answers are already JSON") }
    }
}

#[skip_serializing_none]
#[derive(Serialize)]
struct CallMeta<'a> {
    confirmation: Option<Confirmation>,
    job: Option<&'a JobStatus>,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CallResult<'a> {
    content: Vec<Content<'a>>,
    structured_content: Option<&'a Object>,
    is_error: bool,
    #[serde(rename = "_meta")]
    meta: Option<Meta<CallMeta<'a>>>,
}

pub(super) fn result(outcome: &Result<Answer, Failure>, request: &Request) -> Reply {
    outcome.as_ref().map_or_else(failed, |answer| succeeded(answer, request.capabilities.omits_text_copy))
}

fn succeeded(answer: &Answer, omit_text_copy: bool) -> Reply {
    // Some clients show nothing but `structuredContent` when it is there, which would hide a picture.
    let structured_content = answer.images.is_empty().then_some(&answer.payload);
    let text = (structured_content.is_none() || !omit_text_copy).then(|| Content::json(&answer.payload));
    let images = (answer.images.iter())
        .map(|image| Content::Image { data: BASE64_STANDARD.encode(&image.bytes), mime_type: &image.mime_type });
    let (confirmation, job) = (answer.confirmation, answer.job.as_ref());
    complete(CallResult {
        content: text.into_iter().chain(images).collect(),
        structured_content,
        is_error: false,
        meta: (confirmation.is_some() || job.is_some()).then_some(Meta { didi: CallMeta { confirmation, job } }),
    })
}

fn failed(failure: &Failure) -> Reply {
    complete(CallResult { content: vec![Content::json(failure)], structured_content: None, is_error: true, meta: None })
}
