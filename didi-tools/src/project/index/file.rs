//! One file of the index.

use std::{fs, io::Read, path::Path, sync::OnceLock, time::SystemTime};

use rustc_hash::FxHashSet;

use super::{Facts, Stamp, is_uid, name_hash};
use crate::{
    format::{
        Dialect, Document,
        code::{Language, is_word_character},
    },
    project::{paths, read_bytes},
};

/// How much of a scene or resource is read to learn its uid, which is on the first line.
const HEADING_BYTES: u64 = 1024;

/// What a file is, going by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A scene in text: `.tscn`.
    Scene,
    /// A resource in text: `.tres`.
    Resource,
    /// A `.scn`.
    BinaryScene,
    /// A `.res`, or one with the extension of its class.
    BinaryResource,
    /// A `.gd`.
    GdScript,
    /// A `.cs`.
    CSharp,
    /// A `.gdshader`.
    Shader,
    /// A `.gdshaderinc`.
    ShaderInclude,
    /// A `project.godot`.
    Settings,
    /// A `.cfg` or `.gdextension`.
    Config,
    /// The `.import` beside an asset.
    Import,
    /// The `.uid` beside a script or shader.
    Uid,
    /// A `.json`.
    Json,
    /// A picture.
    Texture,
    /// A sound.
    Audio,
    /// A font.
    Font,
    /// An `.obj`.
    Mesh,
    /// A 3D file that is imported as a scene.
    Model,
    /// The materials of an `.obj`.
    Materials,
    /// Anything else.
    Other,
}

impl FileKind {
    /// The kind of the file at `path`, which need not exist.
    pub fn of(path: &str) -> Self {
        match paths::extension(path).as_ref() {
            "tscn" | "escn" => Self::Scene,
            "tres" => Self::Resource,
            "scn" => Self::BinaryScene,
            "res" | "material" | "mesh" | "meshlib" | "theme" | "anim" | "shape" | "lmbake" | "occ" | "multimesh"
            | "stylebox" | "translation" | "atlastex" | "fontdata" | "sample" | "phymat" => Self::BinaryResource,
            "gd" => Self::GdScript,
            "cs" => Self::CSharp,
            "gdshader" => Self::Shader,
            "gdshaderinc" => Self::ShaderInclude,
            "godot" => Self::Settings,
            "cfg" | "gdextension" => Self::Config,
            "import" => Self::Import,
            "uid" => Self::Uid,
            "json" => Self::Json,
            "png" | "jpg" | "jpeg" | "webp" | "svg" | "bmp" | "tga" | "exr" | "hdr" | "dds" | "ktx" => Self::Texture,
            "wav" | "ogg" | "mp3" => Self::Audio,
            "ttf" | "ttc" | "otf" | "otc" | "woff" | "woff2" | "pfb" | "pfm" | "fnt" => Self::Font,
            "obj" => Self::Mesh,
            "gltf" | "glb" | "dae" | "fbx" | "blend" => Self::Model,
            "mtl" => Self::Materials,
            _ => Self::Other,
        }
    }

    /// The kind's name in answers.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Mesh | Self::Model => "MeshResource",
            Self::Settings | Self::Config => "ConfigFile",
            Self::Import | Self::Uid | Self::Materials | Self::Other => "File",
            _ => self.usual_class(),
        }
    }

    pub(crate) fn usual_class(self) -> &'static str {
        match self {
            Self::Scene | Self::BinaryScene | Self::Model => "PackedScene",
            Self::GdScript => "GDScript",
            Self::CSharp => "CSharpScript",
            Self::Shader => "Shader",
            Self::ShaderInclude => "ShaderInclude",
            Self::Json => "JSON",
            Self::Texture => "Texture2D",
            Self::Audio => "AudioStream",
            Self::Font => "Font",
            Self::Mesh => "Mesh",
            _ => "Resource",
        }
    }

    pub(crate) fn language(self) -> Option<Language> {
        match self {
            Self::GdScript => Some(Language::GdScript),
            Self::CSharp => Some(Language::CSharp),
            Self::Shader | Self::ShaderInclude => Some(Language::Shader),
            _ => None,
        }
    }

    pub(crate) fn dialect(self) -> Option<Dialect> {
        match self {
            Self::Scene | Self::Resource => Some(Dialect::Resource),
            Self::Settings | Self::Config | Self::Import => Some(Dialect::Config),
            _ => None,
        }
    }

    pub(crate) fn is_text(self) -> bool {
        self.language().is_some() || self.dialect().is_some() || self == Self::Json
    }

    pub(crate) fn is_scene(self) -> bool {
        matches!(self, Self::Scene | Self::BinaryScene)
    }

    pub(crate) fn is_resource(self) -> bool {
        matches!(self, Self::Scene | Self::Resource | Self::BinaryScene | Self::BinaryResource)
    }

    /// Whether it is a picture, sound, font or model, which Godot imports before it can load it.
    pub fn is_asset(self) -> bool {
        matches!(self, Self::Texture | Self::Audio | Self::Font | Self::Mesh | Self::Model)
    }

    /// Whether it only describes the file beside it.
    pub fn is_sidecar(self) -> bool {
        matches!(self, Self::Import | Self::Uid)
    }

    pub(crate) fn may_hold_uid(self) -> bool {
        self.is_resource() || self.is_sidecar()
    }

    /// Whether the file at `path`, which is of this kind, may name others. Of pictures and sounds, only an SVG is text.
    pub(super) fn has_facts(self, path: &str) -> bool {
        !matches!(self, Self::Texture | Self::Audio) || paths::extension(path) == "svg"
    }
}

/// One file of the project.
pub struct File {
    /// Its `res://` path.
    pub path: String,
    /// What it is.
    pub kind: FileKind,
    stamp: Stamp,
    is_settled: bool,
    facts: OnceLock<Box<Facts>>,
    words: OnceLock<Box<[u32]>>,
    uid: OnceLock<Option<String>>,
}

impl File {
    pub(super) fn new(path: String, stamp: Stamp, now: SystemTime) -> Self {
        let is_settled = stamp.is_settled(now);
        Self {
            kind: FileKind::of(&path),
            path,
            stamp,
            is_settled,
            facts: Default::default(),
            words: Default::default(),
            uid: Default::default(),
        }
    }

    pub(super) fn is_still(&self, stamp: Stamp) -> bool {
        self.is_settled && self.stamp == stamp
    }

    #[cfg(feature = "bridge")]
    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Whether any change since it was listed would show in its stamp.
    #[cfg(feature = "bridge")]
    pub(crate) fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// When it was last written.
    pub fn modified(&self) -> SystemTime {
        self.stamp.modified
    }

    /// The file that a sidecar belongs to, or else this one.
    pub(crate) fn subject(&self) -> &str {
        match self.path.rsplit_once('.') {
            Some((subject, _)) if self.kind.is_sidecar() => subject,
            _ => &self.path,
        }
    }

    pub(super) fn facts(&self, root: &Path) -> &Facts {
        self.facts.get_or_init(|| Facts::read(&paths::on_disk(root, &self.path), &self.path, self.kind).into())
    }

    /// Its own uid or, for a sidecar, that of the file beside it. A scene is not read whole for that.
    pub(super) fn declared_uid(&self, root: &Path) -> Option<&str> {
        if !self.kind.may_hold_uid() {
            return None;
        }
        if self.facts.get().is_some() || self.kind.dialect() != Some(Dialect::Resource) {
            return self.facts(root).uid.as_deref();
        }
        let read_heading = || {
            let mut start = Vec::new();
            fs::File::open(paths::on_disk(root, &self.path)).ok()?.take(HEADING_BYTES).read_to_end(&mut start).ok()?;
            let text = String::from_utf8_lossy(&start);
            let (document, _) = Document::parse_partly(&text, Dialect::Resource);
            let uid = match document.heading() {
                Some(heading) => heading.text("uid"),
                None => self.facts(root).uid.as_deref(),
            };
            uid.filter(|uid| is_uid(uid)).map(str::to_owned)
        };
        self.uid.get_or_init(read_heading).as_deref()
    }

    /// The hashes of its words, in order. They take a fraction of the memory that its text would.
    pub(super) fn words(&self, root: &Path) -> &[u32] {
        self.words.get_or_init(|| {
            let bytes = read_bytes(&paths::on_disk(root, &self.path)).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let words = text
                .split(|character| !is_word_character(character))
                .filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()));
            let mut hashes: Box<[u32]> = words.map(name_hash).collect::<FxHashSet<_>>().into_iter().collect();
            hashes.sort_unstable();
            hashes
        })
    }
}
