//! Which clients a run of `didi setup` is for.

use std::sync::LazyLock;

use clap::{ValueEnum, builder::PossibleValue};
use didi_tools::project::Project;

use super::clients::{Client, Config};

#[derive(Clone, Copy)]
pub(super) enum Choice {
    One(&'static Client),
    All,
    None,
}

impl ValueEnum for Choice {
    fn value_variants<'a>() -> &'a [Self] {
        static CHOICES: LazyLock<Vec<Choice>> =
            LazyLock::new(|| Client::ALL.into_iter().map(Choice::One).chain([Choice::All, Choice::None]).collect());
        &CHOICES
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::One(client) => PossibleValue::new(client.name()).help(client.help()),
            Self::All => PossibleValue::new("all").help("Those whose config is in the project"),
            Self::None => PossibleValue::new("none").help("Only the addon"),
        })
    }
}

impl Choice {
    fn includes(self, client: &Client) -> bool {
        match self {
            Self::One(chosen) => client == chosen,
            Self::All => !client.is_user_wide(),
            Self::None => false,
        }
    }
}

pub(super) fn named(choices: &[Choice]) -> Vec<&'static Client> {
    those(|client| choices.iter().any(|choice| choice.includes(client)))
}

/// Those that have an entry, or else that the project has files of, or else that are installed.
///
/// The first that gives any decides, so that a later run adds no client that the first one left out.
pub(super) fn guessed(project: &Project) -> Vec<&'static Client> {
    let guesses = [
        configured(project),
        those(|client| client.is_used_in(project)),
        those(|client| !client.is_user_wide() && client.is_installed()),
    ];
    guesses.into_iter().find(|clients| !clients.is_empty()).unwrap_or_default()
}

/// Those that have an entry for the project, or a config in it that may hide one.
pub(super) fn configured(project: &Project) -> Vec<&'static Client> {
    those(|client| !client.is_bystander_in(project) && Config::may_serve(client, Config::open(client, project)))
}

fn those(is_one: impl Fn(&'static Client) -> bool) -> Vec<&'static Client> {
    Client::ALL.into_iter().filter(|client| is_one(client)).collect()
}
