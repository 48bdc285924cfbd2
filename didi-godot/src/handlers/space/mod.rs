//! Questions about where things are, in the open scene or a running game.

mod bake;
pub(crate) mod controls;
mod frustum;
mod navigation;
mod physics;
pub(crate) mod widgets;

use didi_core::{Error, Remedy, Result, Status};
use godot::{
    classes::{ClassDb, Engine},
    prelude::*,
};

use crate::{base::scene::Scene, router::Router};

pub(crate) fn route(router: &mut Router) {
    router
        .read(physics::ray)
        .read(physics::rays)
        .read(physics::clearance)
        .read(frustum::query)
        .read(navigation::path)
        .write(bake::bake)
        .read(controls::list)
        .read(controls::hit_test);
}

/// 2 or 3. The engine's classes for the two differ in little but their names, so they are called by name.
#[derive(Clone, Copy)]
struct Dimension(u8);

impl Dimension {
    fn class(self, stem: &str) -> String {
        format!("{stem}{}D", self.0)
    }

    fn create(self, stem: &str, properties: &[(&str, Variant)]) -> Gd<Object> {
        let mut object = ClassDb::singleton().instantiate(&self.class(stem)).to::<Gd<Object>>();
        properties.iter().for_each(|(name, value)| object.set(*name, value));
        object
    }

    fn server(self, stem: &str) -> Result<Gd<Object>> {
        Engine::singleton()
            .get_singleton(&self.class(stem))
            .ok_or_else(|| Error::internal("The engine lacks a server."))
    }

    /// A property of the world that the scene is in.
    fn of_world(self, scene: &Scene, property: &str) -> Result<Variant> {
        let world = scene.root.get_viewport().and_then(|mut viewport| {
            viewport.call(&format!("find_world_{}d", self.0), &[]).try_to::<Gd<Object>>().ok()
        });
        world.map(|world| world.get(property)).filter(Variant::booleanize).ok_or_else(|| {
            Error::new(
                Status::CONFLICT,
                format!("The scene's {}D world has no {property} now.", self.0),
                Remedy::none("A game that runs physics on its own thread cannot be asked."),
            )
        })
    }

    /// The scene's nodes of a class.
    fn nodes(self, scene: &Scene, stem: &str) -> Vec<Gd<Node>> {
        let class = self.class(stem);
        let below = scene.root.find_children_ex("*").type_(&class).owned(false).done();
        below.iter_shared().chain(Some(scene.root.clone()).filter(|root| root.is_class(&class))).collect()
    }
}
