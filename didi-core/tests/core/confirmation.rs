use std::time::Duration;

use didi_core::{Confirmation, Remedy, Status, testkit::Harness};
use serde_json::{Value, json};

use crate::fixture::Notebook;

fn put(text: &str, token: &Value) -> Value {
    json!({ "page": "a", "text": text, "confirmation_token": token })
}

async fn token(tools: &Harness) -> Value {
    tools.preview("put", put("new", &Value::Null)).await["confirmation_token"].take()
}

#[tokio::test]
async fn a_risky_call_needs_a_token_which_works_once() {
    let notebook = Notebook::with_page("old");
    let tools = Harness::new(notebook.server());
    let unconfirmed = tools.refused("put", put("new", &Value::Null)).await;
    assert_eq!((unconfirmed.status().0, unconfirmed.remedy()), (428, Some(&Remedy::retry_with("dry_run", true))));
    let token = token(&tools).await;
    assert_eq!(notebook.text(), "old");
    tools.ok("put", json!({ "confirmation_token": token, "text": "new", "page": "a" })).await;
    assert_eq!(notebook.text(), "new");
    assert_eq!(tools.refused("put", put("new", &token)).await.status(), Status::CONFLICT);
    tools.confirmed("put", put("newer", &Value::Null)).await;
    assert_eq!(notebook.text(), "newer");
}

#[tokio::test(start_paused = true)]
async fn a_token_is_bound_to_the_call_the_target_and_two_minutes() {
    let notebook = Notebook::with_page("old");
    let tools = Harness::new(notebook.server());
    let kept = token(&tools).await;
    assert_eq!(tools.refused("put", put("other", &kept)).await.status(), Status::CONFLICT);
    assert_eq!(tools.refused("old_put", put("new", &kept)).await.status(), Status::CONFLICT);
    notebook.write("edited");
    assert_eq!(tools.refused("put", put("new", &kept)).await.details()["target_changed"], true);
    notebook.pages.lock().unwrap().clear();
    tools.ok("put", put("new", &kept)).await;

    let late = token(&tools).await;
    tokio::time::advance(Duration::from_secs(120)).await;
    assert_eq!(tools.refused("put", put("new", &late)).await.status(), Status::GONE);
    let both = json!({ "page": "a", "text": "new", "confirmation_token": late, "dry_run": true });
    assert_eq!(tools.refused("put", both).await.status(), Status::INVALID);
}

#[tokio::test]
async fn a_preview_shows_the_target_and_hides_secrets() {
    let tools = Harness::new(Notebook::with_page("old").server());
    let preview = tools.preview("put", json!({ "page": "a", "text": "new", "api_token": "hunter2" })).await;
    assert_eq!(preview["changes"], json!([{ "target": "a", "kind": "planned_mutation", "before": "old" }]));
    assert_eq!(
        (&preview["arguments"]["api_token"], &preview["requires_confirmation"]),
        (&json!("[redacted]"), &json!(true))
    );
    assert!(tools.preview("put", json!({ "page": "b", "text": "" })).await.get("confirmation_token").is_none());
    let unplanned = tools.preview("work", json!({ "name": "panic", "seconds": 0 })).await;
    assert_eq!((&unplanned["preview_kind"], &unplanned["target_read"]), (&json!("argument_binding"), &json!(false)));
}

#[tokio::test]
async fn skipping_confirmations_keeps_validation() {
    let client = Notebook::with_page("old").server().skip_confirmations(true).build().unwrap().client();
    assert_eq!(client.call("put", put("new", &Value::Null)).await.unwrap().confirmation, Some(Confirmation::Skipped));
    assert!(client.call("put", json!({ "page": "a" })).await.is_err());
}
