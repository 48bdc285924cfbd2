//! Finds where each setting stands in `project.godot`, without interpreting its value, so that one
//! can be changed and every other byte kept.

use std::{io, ops::Range};

const PLUGINS_SECTION: &str = "editor_plugins";
const PLUGINS_KEY: &str = "enabled";
/// What Godot 4 writes. Godot 3 writes 4.
const CONFIG_VERSION: u32 = 5;

/// The text of a `project.godot`.
pub struct Settings {
    text: String,
    entries: Vec<Entry>,
}

struct Entry {
    section: String,
    key: String,
    value: Range<usize>,
}

impl Settings {
    pub(super) fn parse(text: String) -> io::Result<Self> {
        let fault = |at: usize, what: &str| {
            io::Error::new(io::ErrorKind::InvalidData, format!("line {}: {what}", text[..at].matches('\n').count() + 1))
        };
        let (mut entries, mut section) = (Vec::new(), String::new());
        let mut at = 0;
        while let Some(line) = text[at..].split_inclusive('\n').next() {
            let content = line.split(';').next().unwrap_or_default().trim_start_matches('\u{feff}').trim();
            if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| content.starts_with(marker)) {
                return Err(fault(at, "a merge conflict is not resolved"));
            }
            if let Some(name) = content.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                name.trim().clone_into(&mut section);
            } else if let Some((key, _)) = content.split_once('=') {
                let start = at + line.find('=').unwrap_or_default() + 1;
                let end = start + value_length(&text[start..]).ok_or_else(|| fault(at, "a value does not end"))?;
                entries.push(Entry {
                    section: section.clone(),
                    key: key.split_whitespace().collect(),
                    value: start..end,
                });
                at = end;
                continue;
            }
            at += line.len();
        }
        Ok(Self { text, entries })
    }

    /// Whether the project is from before Godot 4.
    pub fn is_for_godot_3(&self) -> bool {
        let version = self.find("", "config_version").and_then(|value| self.text[value].trim().parse::<u32>().ok());
        version.is_some_and(|version| version < CONFIG_VERSION)
    }

    /// The version of Godot that last saved the project, such as `4.6`.
    pub fn engine_version(&self) -> Option<&str> {
        let is_version =
            |feature: &&str| feature.contains('.') && feature.starts_with(|first: char| first.is_ascii_digit());
        self.strings("application", "config/features").find(is_version)
    }

    /// Whether the plugin with this `plugin.cfg` is enabled.
    pub fn enables_plugin(&self, plugin: &str) -> bool {
        self.strings(PLUGINS_SECTION, PLUGINS_KEY).any(|enabled| enabled == plugin)
    }

    /// The file's text with one more plugin enabled.
    pub fn with_plugin(&self, plugin: &str) -> String {
        let plugins = self.strings(PLUGINS_SECTION, PLUGINS_KEY).chain([plugin]);
        let list =
            format!("PackedStringArray({})", plugins.map(|path| format!("\"{path}\"")).collect::<Vec<_>>().join(", "));
        let mut text = self.text.clone();
        if let Some(value) = self.find(PLUGINS_SECTION, PLUGINS_KEY) {
            text.replace_range(value, &list);
        } else {
            let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = if text.ends_with('\n') { "" } else { newline };
            text += &[gap, &format!("[{PLUGINS_SECTION}]"), "", &format!("{PLUGINS_KEY}={list}"), ""].join(newline);
        }
        text
    }

    /// Of several entries with one name, Godot keeps the last.
    fn find(&self, section: &str, key: &str) -> Option<Range<usize>> {
        self.entries.iter().rfind(|entry| entry.section == section && entry.key == key).map(|entry| entry.value.clone())
    }

    /// The strings in a list of paths or names, which hold no quotes.
    fn strings(&self, section: &str, key: &str) -> impl Iterator<Item = &str> {
        self.find(section, key).map_or("", |value| &self.text[value]).split('"').skip(1).step_by(2)
    }
}

/// A value runs to the end of its line, or on for as long as a string or bracket is open.
fn value_length(text: &str) -> Option<usize> {
    let (mut depth, mut end) = (0usize, 0);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\n' | b';' if depth == 0 && end > 0 => break,
            b';' => drop(bytes.find(|(_, byte)| *byte == b'\n')),
            b'"' => loop {
                match bytes.next()? {
                    (_, b'\\') => drop(bytes.next()),
                    (closing, b'"') => break end = closing + 1,
                    _ => {}
                }
            },
            _ if byte.is_ascii_whitespace() => {}
            _ => {
                depth += usize::from(b"([{".contains(&byte));
                depth = depth.checked_sub(b")]}".contains(&byte).into())?;
                end = at + 1;
            }
        }
    }
    (depth == 0).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let settings = Settings::parse(before.into()).unwrap();
        assert!(!settings.enables_plugin("P"));
        assert_eq!(settings.with_plugin("P"), after);
        assert!(Settings::parse(after.into()).unwrap().enables_plugin("P"));
    }

    #[test]
    fn a_missing_section_is_added_with_the_files_line_ends() {
        check("a=1\n", "a=1\n\n[editor_plugins]\n\nenabled=PackedStringArray(\"P\")\n");
        check("a=1\r\nb=2", "a=1\r\nb=2\r\n\r\n[editor_plugins]\r\n\r\nenabled=PackedStringArray(\"P\")\r\n");
    }

    #[test]
    fn other_plugins_comments_and_spacing_stay() {
        check(
            "\u{feff}[ editor_plugins ]\r\n enabled =PackedStringArray(\r\n\"é;\",\r\n\"B\") ; \"P\"\r\n[x]\r\n",
            "\u{feff}[ editor_plugins ]\r\n enabled =PackedStringArray(\"é;\", \"B\", \"P\") ; \"P\"\r\n[x]\r\n",
        );
    }

    #[test]
    fn text_inside_a_string_is_not_a_setting() {
        let text = "about=\"say \\\"hi\n[editor_plugins]\nenabled=PackedStringArray()\n\"\n";
        check(text, &format!("{text}\n[editor_plugins]\n\nenabled=PackedStringArray(\"P\")\n"));
    }

    #[test]
    fn a_broken_file_is_refused_by_line() {
        let fault = |text: &str| Settings::parse(text.into()).err().unwrap().to_string();
        assert_eq!(fault("a=1\n<<<<<<< HEAD\n"), "line 2: a merge conflict is not resolved");
        assert_eq!(fault("a=1\n\nb=Vector2(1,\n"), "line 3: a value does not end");
    }
}
