//! Which declaration each mention of a name stands for.
//!
//! The server's own references and rename search the text, strings and comments included, and fall
//! back on any member that is spelt alike. So each word is asked about, and a guess is told from a proof.

use std::{collections::HashMap, sync::Arc};

use didi_core::{Context, Error, Remedy, Result, Status};
use futures::future::{OptionFuture, try_join_all};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{
    script::{Location, Place, Position, Script, Site, path_of},
    server::{LanguageServer, MEANING, Open},
};
use crate::{
    code::{Kind, Role},
    format::Lines,
    index::FileKind,
    project::{Project, blocking},
};

/// How many words are asked about before the answers are awaited.
const BATCH: usize = 64;
const MAX_MENTIONS: usize = 20_000;

#[derive(Deserialize)]
pub struct Suggestion {
    pub label: String,
    #[serde(default)]
    pub kind: usize,
    /// Not an object when the server only lists all that it knows.
    #[serde(default)]
    pub data: Value,
}

/// One word of code.
#[derive(Clone)]
pub struct Mention {
    pub script: Arc<Script>,
    pub offset: usize,
    pub position: Position,
    pub role: Role,
}

/// What the server makes of a word.
#[derive(Default)]
pub struct Meaning {
    /// Empty for what the engine declares, or nothing does.
    pub declarations: Vec<Location>,
    /// False if they merely have its name.
    pub is_certain: bool,
}

impl Mention {
    pub fn all(script: &Arc<Script>, name: &str) -> Vec<Self> {
        let (tokens, mut lines) = (script.tokens(), Lines::new(&script.text));
        let words = tokens.all.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word && token.text == name);
        let mention = |(at, token): (usize, &crate::code::Token)| Self {
            script: Arc::clone(script),
            offset: token.start,
            position: Position::of(&mut lines, token.start),
            role: tokens.role(at),
        };
        words.map(mention).filter(|mention| mention.role != Role::Other).collect()
    }

    /// The script at `place`, the name there, and which of its mentions in that script is meant.
    pub fn at(project: &Project, place: &Place) -> Result<(String, Vec<Self>, usize)> {
        let script = Arc::new(Script::read(project, &place.path)?);
        let word = place.word(&script)?;
        let name = &script.text[word.clone()];
        let mentions = Self::all(&script, name);
        let at = mentions.iter().position(|mention| mention.offset == word.start && mention.role != Role::Key);
        let at = at.ok_or_else(|| {
            Error::invalid("column", format!("There, `{name}` is a node's name, a key or an annotation."))
        })?;
        Ok((name.into(), mentions, at))
    }

    pub fn declares(&self) -> bool {
        matches!(self.role, Role::Declaration | Role::Function)
    }

    pub fn site(&self) -> Site {
        let text = format!("{:.200}", crate::search::preview(&self.script.text, self.offset).trim());
        Site {
            path: self.script.path.clone(),
            line: self.position.line as usize + 1,
            column: self.position.character as usize + 1,
            text,
        }
    }

    /// `has_namesake` says whether its script declares the name, which the server would fall back on.
    pub fn meaning(
        &self,
        open: &Open<'_>,
        name: &str,
        has_namesake: bool,
    ) -> impl Future<Output = Result<Meaning>> + use<> {
        let (at, name, is_member) = (Some(self.position), name.to_owned(), self.role == Role::Member);
        let declarations = open.ask::<Vec<Location>>("textDocument/definition", at);
        // Unlike the definition, this does not guess.
        let resolved =
            OptionFuture::from(is_member.then(|| open.ask::<Option<IgnoredAny>>("textDocument/prepareRename", at)));
        let members = OptionFuture::from(
            (is_member && has_namesake).then(|| open.ask::<Vec<Suggestion>>("textDocument/completion", at)),
        );
        async move {
            let is_offered = |members: Vec<Suggestion>| {
                members.iter().any(|member| member.data.is_object() && member.label.split('(').next() == Some(&name))
            };
            let declarations = declarations.await?;
            let is_certain = declarations.len() == 1
                && resolved.await.transpose()?.is_none_or(|range| range.is_some())
                && members.await.transpose()?.is_none_or(is_offered);
            Ok(Meaning { declarations, is_certain })
        }
    }
}

/// A symbol, with the functions that override it or that it overrides.
pub struct Usage {
    pub name: String,
    /// In the order of their files and places.
    pub mentions: Vec<Mention>,
    /// Words that may mean it too.
    pub unproven: Vec<Mention>,
}

/// Sets of numbers that can be joined.
struct Families(Vec<usize>);

impl Families {
    fn head(&self, mut member: usize) -> usize {
        while self.0[member] != member {
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, member: usize, other: usize) {
        let head = self.head(member);
        self.0[head] = self.head(other);
    }
}

impl Usage {
    pub async fn of(cx: &Context, place: &Place) -> Result<Self> {
        let (project, place) = (Project::of(cx)?, place.clone());
        let (name, mentions, target) = blocking(cx, move |project| Self::gather(project, &place)).await?;
        let meanings = Self::resolve(cx, &*LanguageServer::with(cx, MEANING).await?, &name, &mentions).await?;

        let mut declared = HashMap::<_, Vec<_>>::new();
        for (at, mention) in mentions.iter().enumerate().filter(|(_, mention)| mention.declares()) {
            declared.entry(&*mention.script.path).or_default().push(at);
        }
        let find = |location: &Location| {
            let Position { line, character } = location.range.start;
            let in_file = declared.get(&*path_of(project, &location.uri)?)?.iter().copied();
            in_file.min_by_key(|at| {
                (mentions[*at].position.line.abs_diff(line), mentions[*at].position.character.abs_diff(character))
            })
        };
        let mut families = Families((0..mentions.len()).collect());
        let mut is_settled = vec![true; mentions.len()];
        for (at, (mention, meaning)) in mentions.iter().zip(&meanings).enumerate() {
            match (mention.role, meaning.declarations.first().filter(|_| meaning.is_certain).map(find)) {
                (Role::Function, Some(Some(base))) if mentions[base].role == Role::Function => families.join(at, base),
                (Role::Declaration | Role::Function, _) => {}
                (Role::Use | Role::Member, Some(Some(declaration))) => families.join(at, declaration),
                _ => is_settled[at] = false,
            }
        }
        if !is_settled[target] {
            let message =
                format!("`{name}` there is the engine's, an autoload, or a member of a value whose type is not known.");
            let remedy = Remedy::call(
                "project_search_text",
                "It finds the word. For a script's own symbol, start at its declaration.",
            );
            return Err(Error::new(Status::UNPROCESSABLE, message, remedy).coded("unresolved_symbol"));
        }
        let (family, mut usage) = (families.head(target), Self { name, mentions: Vec::new(), unproven: Vec::new() });
        for (at, mention) in mentions.iter().enumerate() {
            if families.head(at) == family {
                usage.mentions.push(mention.clone());
            } else if !is_settled[at] {
                usage.unproven.push(mention.clone());
            }
        }
        Ok(usage)
    }

    /// Every mention in the project of the name at `place`, and which of them is that one.
    fn gather(project: &Project, place: &Place) -> Result<(String, Vec<Mention>, usize)> {
        let (name, own, at) = Mention::at(project, place)?;
        let (index, target, mut mentions) = (project.index(), own[at].clone(), own);
        for file in index.holding(&name, |file| file.kind == FileKind::GdScript && file.path != target.script.path) {
            mentions.extend(Mention::all(&Script::read(project, &file.path)?.into(), &name));
        }
        if mentions.len() > MAX_MENTIONS {
            let message = format!("`{name}` is mentioned more than {MAX_MENTIONS} times.");
            return Err(Error::new(
                Status::TOO_LARGE,
                message,
                Remedy::call("project_search_text", "It finds the word."),
            ));
        }
        mentions.sort_by(|a, b| (&a.script.path, a.offset).cmp(&(&b.script.path, b.offset)));
        let at =
            mentions.partition_point(|other| (&other.script.path, other.offset) < (&target.script.path, target.offset));
        Ok((name, mentions, at))
    }

    async fn resolve(cx: &Context, server: &LanguageServer, name: &str, mentions: &[Mention]) -> Result<Vec<Meaning>> {
        let (mut meanings, mut asked) = (Vec::new(), Vec::new());
        for in_script in mentions.chunk_by(|a, b| a.script.path == b.script.path) {
            let has_namesake = in_script.iter().any(Mention::declares);
            for batch in in_script.chunks(BATCH) {
                server.about(&batch[0].script, |open| {
                    asked.extend(batch.iter().map(|mention| mention.meaning(open, name, has_namesake)))
                });
                if asked.len() >= BATCH {
                    meanings.extend(try_join_all(asked.drain(..)).await?);
                    cx.allow(std::time::Duration::from_secs(30));
                    cx.progress(meanings.len() as f64, Some(mentions.len() as f64), "Resolving names.");
                }
            }
        }
        meanings.extend(try_join_all(asked).await?);
        Ok(meanings)
    }
}
