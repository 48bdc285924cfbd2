//! Which engine a call reaches: finding, attaching, reconnecting and launching.

pub(crate) mod attached;
pub(crate) mod effects;

pub(crate) use self::attached::{attached, engine_version, own_session, session_to_read};

macro_rules! with_bridge {
    ($($item:item)*) => { $(#[cfg(feature = "bridge")] $item)* };
}

with_bridge! {
    mod catch_up;
    mod delivery;
    mod games;
    mod handover;
    mod internals;
    pub(crate) mod launch;
    pub(crate) mod owned;
    mod recording;
    pub(crate) mod refusals;
    pub(crate) mod routes;
    pub(crate) mod services;
    mod sessions;
    mod status;
    mod steering;
    mod unsaved;

    pub use self::sessions::Sessions;
    pub(crate) use self::{
        games::PrivateGames,
        launch::LaunchEditor,
        recording::{Origin, RecordedRequest, Recording},
        refusals::suited_to_server,
        status::{Reach, Reached, SessionStatus},
    };
}
