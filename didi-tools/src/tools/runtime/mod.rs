//! The `runtime_*` tools that the server has a part in: launching and stopping games, scenarios, and sessions.

mod launch;
pub(crate) mod output;
mod private_link;
mod profiler;
pub(crate) mod record;
pub(crate) mod records;
pub(crate) mod replay;
pub(crate) mod scenario;
pub(crate) mod sessions;
pub(crate) mod start;
mod step;
pub(crate) mod stop;
pub(crate) mod trace;
pub(crate) mod user_data;

pub(crate) use self::scenario::saved::SavedScenario;
pub(crate) use self::scenario::{
    FILE_SUFFIX,
    report::{Outcome, Report},
};

impl crate::project::Project {
    /// The `res://` paths of its scenario files. This blocks.
    pub fn scenario_files(&self) -> Vec<String> {
        self.index().files().map(|file| file.path.clone()).filter(|path| path.ends_with(FILE_SUFFIX)).collect()
    }
}
