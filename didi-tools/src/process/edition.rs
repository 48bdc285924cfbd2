//! Which Godot an executable is, and which one a project asks for.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use didi_core::Result;
use tokio::sync::Mutex;

use super::executable::{command, failed};
use crate::{
    project::{Project, index::Stamp},
    requests::addon::OLDEST_GODOT,
};

const VERSION_TIME: Duration = Duration::from_secs(20);

/// What an editor records of itself in `config/features` when it saves the project's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Edition {
    /// The major and the minor version.
    pub version: (u32, u32),
    has_csharp: bool,
    has_double_precision: bool,
}

pub(crate) async fn runs_csharp(godot: &Path) -> Result<bool> {
    Ok(Edition::of(godot).await?.has_csharp)
}

impl Edition {
    /// Asks the executable, unless it has answered since it last changed.
    pub(super) async fn of(godot: &Path) -> Result<Self> {
        static KNOWN: Mutex<BTreeMap<PathBuf, (Option<Stamp>, Edition)>> = Mutex::const_new(BTreeMap::new());
        let stamp = Stamp::at(godot);
        if let Some((known_stamp, edition)) = KNOWN.lock().await.get(godot)
            && *known_stamp == stamp
        {
            return Ok(*edition);
        }
        let mut command = command(godot);
        command.args(["--headless", "--version"]);
        let run = super::run(command, VERSION_TIME).await?;
        let Some(edition) = run.output.lines().find_map(Self::parse) else {
            return Err(failed(godot, "does not print a Godot version"));
        };
        if edition.version < OLDEST_GODOT {
            return Err(failed(godot, &format!("is {edition}, which is too old")));
        }
        KNOWN.lock().await.insert(godot.into(), (stamp, edition));
        Ok(edition)
    }

    /// Reads the name of an official download, such as `Godot_v4.6-stable_mono_linux.x86_64`.
    pub(super) fn of_download(godot: &Path) -> Option<Self> {
        Self::parse(godot.file_name()?.to_str()?.strip_prefix("Godot_v")?)
    }

    /// Reads a version such as `4.6.3.stable.mono.official`.
    fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.trim().split(['.', '-', '_']).collect();
        let major = parts.first()?.parse().ok()?;
        let minor = parts.get(1)?.parse().ok()?;
        Some(Self {
            version: (major, minor),
            has_csharp: parts.contains(&"mono"),
            has_double_precision: parts.contains(&"double"),
        })
    }
}

impl fmt::Display for Edition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Requirement {
            version: Some(self.version),
            csharp: self.has_csharp,
            double_precision: self.has_double_precision,
        }
        .fmt(out)
    }
}

/// What a project's `config/features` says of the Godot that it was made with.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Requirement {
    version: Option<(u32, u32)>,
    csharp: bool,
    double_precision: bool,
}

/// How far an edition is from a requirement. The smaller is the better choice, so the fields are in order of weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mismatch {
    lacks_csharp: bool,
    is_older: bool,
    /// The difference between the major versions, and that between the minor ones.
    distance: (u32, u32),
    has_other_precision: bool,
}

impl Requirement {
    /// Settings that cannot be read ask for nothing. Whatever needs them says what is wrong.
    pub(super) fn of(project: &Project) -> Self {
        let Ok(settings) = project.settings() else { return Self::default() };
        let Some(features) = settings.get("application/config/features") else { return Self::default() };
        let features = features.strings();
        Self {
            version: features.iter().copied().find_map(Edition::parse).map(|edition| edition.version),
            csharp: features.contains(&"C#"),
            double_precision: features.contains(&"Double Precision"),
        }
    }

    pub(super) fn mismatch(&self, edition: Edition) -> Mismatch {
        let wanted = self.version.unwrap_or(edition.version);
        Mismatch {
            lacks_csharp: self.csharp && !edition.has_csharp,
            is_older: edition.version < wanted,
            distance: (edition.version.0.abs_diff(wanted.0), edition.version.1.abs_diff(wanted.1)),
            has_other_precision: self.version.is_some() && self.double_precision != edition.has_double_precision,
        }
    }
}

impl Mismatch {
    pub(super) fn is_none(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn is_in_version(&self) -> bool {
        self.distance != (0, 0)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Godot")?;
        if let Some((major, minor)) = self.version {
            write!(out, " {major}.{minor}")?;
        }
        if self.csharp {
            write!(out, " with C#")?;
        }
        if self.double_precision {
            write!(out, " in double precision")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn csharp_counts_most_and_then_the_nearest_version_that_is_not_older() {
        let wanted = Requirement { version: Some((4, 6)), csharp: true, double_precision: false };
        let worsening = ["4.6.1.stable.mono", "4.7.stable.mono", "4.10-stable_mono", "4.5.stable.mono", "4.6.stable"];
        let mismatches = worsening.map(|text| wanted.mismatch(Edition::parse(text).unwrap()));
        assert!(mismatches[0].is_none());
        assert!(mismatches.is_sorted_by(|better, worse| better < worse), "{mismatches:?}");
    }
}
