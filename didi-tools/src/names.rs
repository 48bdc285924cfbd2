//! The kinds of path and name that tools take.

use std::{fmt, ops::Deref};

use didi_core::{Error, Remedy, Result, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! paths {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(#[schemars(length(min = 1, max = 1024))] String);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(path: &str) -> Self {
                Self(path.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

paths! {
    /// Node path: /root/Main/Player, or Player from the scene root.
    NodePath;
    /// Property, or a part of one: position, position:x, shape:radius.
    PropertyPath;
    /// Scene file: res://levels/one.tscn.
    ScenePath;
    /// File: res://player/player.gd, or its uid.
    FilePath;
    /// A name.
    Name;
}

impl ScenePath {
    /// The path in its `res://` form, or the refusal of one that could leave the project.
    pub fn resolved(&self) -> Result<String> {
        let refuse =
            |why: &str| Error::invalid("scene_path", format!("`{self}` {why}. Use a path like res://levels/one.tscn."));
        let inside = self.strip_prefix("res://").unwrap_or(self);
        if inside.starts_with('/') || inside.contains([':', '\\']) {
            return Err(refuse("is not a res:// path with forward slashes"));
        }
        if inside.contains(char::is_control) {
            return Err(refuse("holds a control character"));
        }
        let steps: Vec<_> = inside.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
        if steps.contains(&"..") {
            return Err(refuse("steps out of a folder with `..`"));
        }
        Ok(format!("res://{}", steps.join("/")))
    }

    /// As [`resolved`](Self::resolved), for a scene that is to be written as text.
    pub fn resolved_for_writing(&self) -> Result<String> {
        let path = self.resolved()?;
        if path.contains("/.") || path.contains(['*', '?', '"', '<', '>', '|']) || path == "res://" {
            let message = format!(
                "Godot cannot use `{self}`: a name in it is empty, starts with a dot or holds one of * ? \" < > |."
            );
            return Err(Error::invalid("scene_path", message));
        }
        if !path.ends_with(".tscn") {
            let corrected = format!("{}.tscn", path.trim_end_matches(".scn"));
            return Err(Error::new(
                Status::INVALID,
                "A new scene's path must end in .tscn.",
                Remedy::retry_with("scene_path", corrected),
            ));
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scene_path_has_one_resolved_form() {
        for given in ["res://a/b c.tscn", "a/b c.tscn", "./a//b c.tscn", "res://a/./b c.tscn"] {
            assert_eq!(ScenePath::from(given).resolved().unwrap(), "res://a/b c.tscn");
        }
    }

    #[test]
    fn a_scene_path_stays_in_the_project() {
        for given in [
            "/tmp/a.tscn",
            "res:///tmp/a.tscn",
            "../a.tscn",
            "a/../../b.tscn",
            "user://a.tscn",
            r"a\b.tscn",
            "C:/a.tscn",
        ] {
            assert_eq!(ScenePath::from(given).resolved().unwrap_err().status(), Status::INVALID, "{given}");
        }
    }
}
