//! Builds the GDExtension, and lists the addon's files for the binary to carry.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let version = env::var("CARGO_PKG_VERSION")?;
    // Set only when the `bridge` feature brings in `didi-godot`.
    let Some(source) = env::var_os("DEP_DIDI_GODOT_SOURCE").map(PathBuf::from) else {
        println!("cargo::rustc-env=DIDI_BUILD_ID={version}");
        return Ok(());
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let scripts = source.join("addon");
    println!("cargo::rerun-if-changed={}", scripts.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(scripts)? {
        let entry = entry?;
        files.push((entry.file_name().to_string_lossy().into_owned(), entry.path()));
    }
    files.sort();
    files.push((format!("bin/{}", library_name()?), build_extension(&source, &out)?));

    let (mut digest, mut table) = (Sha256::new(), String::new());
    for (name, path) in &files {
        digest.update(fs::read(path)?);
        table += &format!("({name:?}, include_bytes!({path:?})),\n");
    }
    fs::write(out.join("addon.rs"), format!("&[{table}]"))?;
    println!("cargo::rustc-env=DIDI_BUILD_ID={version}+{}", hex::encode(&digest.finalize()[..6]));
    Ok(())
}

fn library_name() -> Result<&'static str> {
    Ok(match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "windows" => "didi_godot.dll",
        "macos" => "libdidi_godot.dylib",
        _ => "libdidi_godot.so",
    })
}

/// Cargo cannot depend on a `cdylib`, so this runs it again.
fn build_extension(source: &Path, out: &Path) -> Result<PathBuf> {
    // Beside the profiles' folders, so that check, test and run share one build of the bindings.
    let target_dir = out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("extension");
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let cross_target = (target != env::var("HOST")?).then_some(target);

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--lib", "--crate-type", "cdylib", "--features", "entry-point"]);
    cargo.arg("--manifest-path").arg(source.join("Cargo.toml")).arg("--target-dir").arg(&target_dir);
    cargo.args((profile == "release").then_some("--release"));
    cargo.args(cross_target.iter().flat_map(|target| ["--target", target]));
    // These describe the outer build, and would make the inner one differ between cargo commands.
    let outer = ["CARGO_FEATURE_", "CARGO_CFG_", "CLIPPY_", "RUSTC_WORKSPACE_WRAPPER"];
    for (name, _) in
        env::vars_os().filter(|(name, _)| outer.iter().any(|start| name.to_string_lossy().starts_with(start)))
    {
        cargo.env_remove(name);
    }
    ensure!(cargo.stdout(std::io::stderr()).status()?.success(), "the extension does not build");

    let built = target_dir.join(cross_target.unwrap_or_default()).join(profile).join(library_name()?);
    // A make rule that names every local source file, with `\ ` for a space.
    let rule = fs::read_to_string(built.with_extension("d"))?.replace("\\ ", "\0");
    for file in rule.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", file.replace('\0', " "));
    }
    println!("cargo::rerun-if-changed={}", source.join("Cargo.toml").display());
    // A copy, so that the bytes that were hashed are the ones that are included.
    let copy = out.join(library_name()?);
    fs::copy(built, &copy)?;
    Ok(copy)
}
