//! The engine side of Didi: a GDExtension that runs the requests of `didi-tools` on Godot's main
//! thread, in the editor and in games.
//!
//! The crate is empty without its `extension` feature. With `entry-point` too, it builds as the
//! library that the addon loads:
//!
//! ```sh
//! cargo rustc -p didi-godot --lib --crate-type cdylib --features entry-point
//! ```
#![cfg(feature = "extension")]

mod animation;
mod assets;
mod audio;
mod bridge;
mod classes;
mod codec;
mod editor;
#[cfg(feature = "entry-point")]
mod entry;
mod expression;
mod files;
mod game;
mod inspect;
mod methods;
mod multiplayer;
mod places;
mod project;
mod property;
mod record;
mod reflect;
mod router;
mod scene;
mod shader;
mod space;
mod tiles;
mod vision;

pub use bridge::{on_frame, on_stage, shut_down};
use router::Router;

fn routes() -> Router {
    let mut router = Router::default();
    let domains = [
        animation::route,
        editor::route,
        expression::route,
        inspect::route,
        multiplayer::route,
        scene::route,
        shader::route,
        space::route,
        tiles::route,
        vision::route,
    ];
    domains.iter().for_each(|route| route(&mut router));
    router.batches().beside_scenes(|router| {
        [assets::route, audio::route, bridge::route, project::route].iter().for_each(|route| route(router));
        router.read(reflect::describe);
    });
    router
}
