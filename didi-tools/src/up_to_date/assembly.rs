//! Keeps the assembly that a game loads as new as its sources. Only the editor's play button builds it by itself.

use std::fs;

use didi_core::{Context, Result};
use md5::{Digest, Md5};
use tokio::sync::Mutex;

use crate::{
    atomic_file,
    process::{
        self,
        csharp_build::{self, Diagnostic},
        dotnet::Dotnet,
    },
    project::{
        Project, blocking,
        index::{FileKind, Index, Stamp},
        paths,
    },
    requests::refusals::not_writable,
};

/// In Godot's data folder. It has the fingerprint of what was last built without errors.
const RECORD: &str = "didi_csharp_build";
const OUTPUT_FOLDER: &str = "mono/temp/bin/Debug";
const BUILD_FILES: [&str; 3] = ["csproj", "props", "targets"];

/// The errors of the build, if one was needed.
pub(crate) async fn build_if_changed(cx: &Context) -> Result<Vec<Diagnostic>> {
    static ALONE: Mutex<()> = Mutex::const_new(());
    let Some(project_file) = blocking(cx, |project| Ok(project_file(project))).await? else { return Ok(Vec::new()) };
    let _alone = ALONE.lock().await;
    let sources = blocking(cx, |project| Ok(fingerprint_of_sources(project, &project.index()))).await?;
    let project = Project::of(cx)?;
    let record = project.data_folder() + RECORD;
    if project.try_read(&record).is_ok_and(|built| built == with_output(project, &sources)) {
        return Ok(Vec::new());
    }
    let dotnet = match Dotnet::find() {
        Ok(dotnet) => dotnet,
        Err(no_sdk) if process::runs_csharp(&process::locate(cx).await.executable?).await? => return Err(no_sdk),
        // That engine loads no assembly, old or new.
        Err(_) => return Ok(Vec::new()),
    };
    let errors = csharp_build::errors_of(cx, project_file, dotnet).await?;
    if errors.is_empty() {
        let written = atomic_file::replace(&project.on_disk(&record), with_output(project, &sources).as_bytes());
        written.map_err(|error| not_writable(&record, error))?;
    }
    Ok(errors)
}

/// The `.csproj` at the root: the one that the settings name, or else the first.
fn project_file(project: &Project) -> Option<String> {
    let files = fs::read_dir(project.root()).ok()?.flatten().filter_map(|file| project.res_path(&file.path()));
    let mut candidates: Vec<_> = files.filter(|path| paths::extension(path) == "csproj").collect();
    if candidates.is_empty() || project.index().files().all(|file| file.kind != FileKind::CSharp) {
        return None;
    }
    let settings = project.settings().ok()?;
    let name = settings.get("dotnet/project/assembly_name");
    let named = name.as_ref().and_then(|name| name.as_str()).map(|name| format!("{}{name}.csproj", paths::ROOT));
    candidates.sort();
    named.filter(|named| candidates.contains(named)).or(candidates.into_iter().next())
}

fn fingerprint_of_sources(project: &Project, index: &Index) -> String {
    let mut digest = Md5::new();
    for file in index.files() {
        let is_source = file.kind == FileKind::CSharp || BUILD_FILES.contains(&&*paths::extension(&file.path));
        // A project that does not use Godot's SDK has the build write sources of its own there.
        if is_source && !file.path.starts_with("res://obj/") {
            digest.update(&file.path);
            digest.update(fs::read(project.on_disk(&file.path)).unwrap_or_default());
        }
    }
    format!("{:x}", digest.finalize())
}

/// Another program may have removed the assembly since, or built it from other sources.
fn with_output(project: &Project, sources: &str) -> String {
    let files = fs::read_dir(project.on_disk(&(project.data_folder() + OUTPUT_FOLDER))).into_iter().flatten();
    let mut assemblies: Vec<_> = files.flatten().map(|file| file.path()).collect();
    assemblies.sort();
    let stamps: Vec<_> = assemblies.iter().map(|file| Stamp::at(file)).collect();
    format!("{sources} {:x}", Md5::digest(serde_json::to_vec(&stamps).unwrap_or_default()))
}
