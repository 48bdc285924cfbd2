//! Engines that draw, and their pictures.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use image::RgbaImage;
use serde_json::{Value, json};

use super::Mcp;

/// The flags that choose each renderer.
pub const COMPATIBILITY: [&str; 4] = ["--rendering-method", "gl_compatibility", "--rendering-driver", "opengl3"];
pub const FORWARD_PLUS: [&str; 4] = ["--rendering-method", "forward_plus", "--rendering-driver", "vulkan"];

/// A virtual screen on Linux, and the desktop elsewhere.
pub struct Display {
    server: Option<Child>,
    name: String,
}

impl Display {
    pub fn start() -> Self {
        if !cfg!(target_os = "linux") {
            return Self { server: None, name: String::new() };
        }
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut number).unwrap();
        Self { server: Some(server), name: format!(":{}", number.trim()) }
    }

    /// `headless`, but with a window here.
    pub fn showing(&self, headless: Command, renderer: [&str; 4]) -> Command {
        let mut command = Command::new(headless.get_program());
        command
            .args(["--audio-driver", "Dummy"])
            .args(renderer)
            .args(headless.get_args().filter(|argument| *argument != "--headless"));
        command.envs(headless.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("DISPLAY", &self.name);
        command
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        let Some(server) = &mut self.server else { return };
        // Unlike a kill, this lets it remove its socket.
        Command::new("kill").arg(server.id().to_string()).status().ok();
        server.wait().ok();
    }
}

impl Mcp {
    /// The answer of a call that must succeed, and its images. With `DIDI_PICTURES` they are also saved in that folder.
    #[track_caller]
    pub fn look(&mut self, tool: &str, arguments: Value) -> (Value, Vec<RgbaImage>) {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))["result"].take();
        let answer = super::parse(result["content"][0]["text"].as_str().unwrap());
        assert!(result["isError"] == false && answer["engine_diagnostics"].is_null(), "{answer:#}");
        let blocks = result["content"].as_array().unwrap().iter().filter(|block| block["type"] == "image");
        let images: Vec<_> = blocks
            .map(|block| {
                image::load_from_memory(&BASE64_STANDARD.decode(block["data"].as_str().unwrap()).unwrap())
                    .unwrap()
                    .into_rgba8()
            })
            .collect();
        if let Ok(folder) = std::env::var("DIDI_PICTURES") {
            let test = std::thread::current().name().unwrap().replace(':', "_");
            let line = std::panic::Location::caller().line();
            images
                .iter()
                .enumerate()
                .for_each(|(at, image)| image.save(format!("{folder}/{test}-{line}-{at}.png")).unwrap());
        }
        (answer, images)
    }
}

/// How many opaque pixels are of this colour, give or take a renderer's rounding.
pub fn pixels_of(image: &RgbaImage, color: [u8; 3]) -> usize {
    image.pixels().filter(|pixel| pixel[3] == 255 && (0..3).all(|at| pixel[at].abs_diff(color[at]) <= 12)).count()
}
