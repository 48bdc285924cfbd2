//! The command that starts the game.

use std::path::Path;

use didi_core::{Error, Result};
use tokio::process::Command;

use crate::{
    process::{self, Scratch},
    project::{Project, index::FileKind},
    requests::{
        addon::{BYSTANDER_VARIABLE, LAUNCHED_VARIABLE, LOCKSTEP_VARIABLE, OWNER_VARIABLE},
        runtime::RECORDING_VARIABLE,
    },
};

/// The path of the scene to run. Nothing stands for the main scene.
pub(crate) fn scene(project: &Project, given: Option<&str>) -> Result<Option<String>> {
    let Some(given) = given.filter(|given| !given.is_empty()) else {
        let has_main =
            project.settings()?.get("application/run/main_scene").is_some_and(|main| main.as_str() != Some(""));
        return has_main
            .then_some(None)
            .ok_or_else(|| Error::invalid("scene_path", "The project has no main scene, so name one."));
    };
    let path = project.existing(given, "scene_path")?;
    match FileKind::of(&path) {
        FileKind::Scene | FileKind::BinaryScene | FileKind::Model => Ok(Some(path)),
        _ => Err(Error::invalid("scene_path", format!("{path} is not a scene."))),
    }
}

pub(crate) struct Start<'a> {
    pub godot: &'a Path,
    pub scene: Option<&'a str>,
    pub headless: bool,
    /// With it, the game runs in lockstep.
    pub seed: Option<i64>,
    /// A home for whatever it keeps outside `user://`, instead of the person's.
    pub home: Option<&'a Scratch>,
}

impl Start<'_> {
    pub(crate) fn command(&self, project: &Project) -> Result<Command> {
        if self.headless {
            return self.complete(process::command(self.godot), project);
        }
        let settings = project.game_settings()?;
        let number =
            |key: &str| settings.get(&format!("display/window/size/{key}")).map_or(0, |size| size.to_float() as u32);
        let size = ["width", "height"]
            .map(|edge| number(&format!("viewport_{edge}")).max(number(&format!("window_{edge}_override"))));
        let command = match self.seed {
            Some(_) => process::apart_from_desktop(self.godot, size)?,
            None => process::with_room_for(self.godot, size)?,
        };
        self.complete(command, project)
    }

    /// For a game in lockstep that the person plays, on their own desktop.
    pub(crate) fn command_for_recording(&self, project: &Project) -> Result<Command> {
        let mut command = process::command(self.godot);
        command.env(RECORDING_VARIABLE, "1");
        self.complete(command, project)
    }

    fn complete(&self, mut command: Command, project: &Project) -> Result<Command> {
        let settings = project.game_settings()?;
        if let Some(home) = self.home {
            command = home.confine(command, project.root());
        }
        command.current_dir(project.root()).env_remove(BYSTANDER_VARIABLE).env_remove(OWNER_VARIABLE);
        command.env(LAUNCHED_VARIABLE, "1").args(self.headless.then_some("--headless"));
        if let Some(seed) = self.seed {
            let ticks = settings.get("physics/common/physics_ticks_per_second").map_or(60.0, |ticks| ticks.to_float());
            command.env(LOCKSTEP_VARIABLE, seed.to_string()).args([
                "--disable-vsync",
                "--fixed-fps",
                &ticks.to_string(),
            ]);
        }
        // Godot trims each argument, and then reads %20 as a space.
        command.args(self.scene.map(|scene| scene.replace(' ', "%20")));
        Ok(command)
    }
}
