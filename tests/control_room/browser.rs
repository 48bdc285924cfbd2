//! A real Chromium, driven through its DevTools pipe.

use std::{
    io::{BufRead, BufReader, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Child, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Project};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe";
/// The pipe is descriptors 3 and 4. Chromium refuses to run as root with its sandbox.
const START: &str = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
    exec "${CHROMIUM_BIN:-chromium}" "$@" 3<&0 4>&0 </dev/null"#;

pub struct Browser {
    process: Child,
    pipe: BufReader<UnixStream>,
    tab: Option<Value>,
    last_id: u64,
}

impl Browser {
    pub fn open(project: &Project, html: &str) -> Self {
        let (pipe, theirs) = UnixStream::pair().unwrap();
        pipe.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut command = project.command("sh");
        command.args(["-c", START, "sh"]).args(FLAGS.split_whitespace());
        command.arg(format!("--user-data-dir={}", project.outside("chromium").display()));
        let process = command.stdin(OwnedFd::from(theirs)).stderr(Stdio::null()).spawn().unwrap();
        drop(command);
        let mut browser = Self { process, pipe: BufReader::new(pipe), tab: None, last_id: 0 };
        let target = browser.ask("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached = browser.ask("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.tab = Some(attached["sessionId"].take());
        browser.ask("Page.setDocumentContent", json!({ "frameId": target, "html": html }));
        browser
    }

    #[track_caller]
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        self.tab.iter().for_each(|tab| request["sessionId"] = tab.clone());
        self.pipe.get_mut().write_all(format!("{request}\0").as_bytes()).expect("Chromium has ended");
        loop {
            let mut message = Vec::new();
            self.pipe.read_until(0, &mut message).expect("Chromium did not answer");
            message.pop().expect("Chromium has ended: run tests/run, or set CHROMIUM_BIN");
            let mut message: Value = serde_json::from_slice(&message).unwrap();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        let mut outcome =
            self.ask("Runtime.evaluate", json!({ "expression": script, "awaitPromise": true, "returnByValue": true }));
        assert!(outcome["exceptionDetails"].is_null(), "{script:.200}: {outcome}");
        outcome["result"]["value"].take()
    }

    pub fn set_width(&mut self, width: u32) {
        let screen = json!({ "width": width, "height": 1200, "deviceScaleFactor": 1.5, "mobile": false });
        self.ask("Emulation.setDeviceMetricsOverride", screen);
    }

    /// `light` or `dark`.
    pub fn set_color_scheme(&mut self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.ask("Emulation.setEmulatedMedia", json!({ "features": features }));
    }

    /// The body, as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let clip = self.evaluate("({ ...document.body.getBoundingClientRect().toJSON(), scale: 1 })");
        let picture = self.ask("Page.captureScreenshot", json!({ "clip": clip, "captureBeyondViewport": true }));
        BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()
    }
}

impl Drop for Browser {
    /// Chromium ends, with all its processes, when its pipe does.
    fn drop(&mut self) {
        self.pipe.get_ref().shutdown(std::net::Shutdown::Both).ok();
        self.process.wait().ok();
    }
}
