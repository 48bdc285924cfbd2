//! The engine's singletons that are used on every frame. Looking one up costs several times as much as a call of it.
//!
//! They live as long as the engine, so they are never dropped.

use std::{cell::LazyCell, mem::ManuallyDrop};

use godot::{
    classes::{ClassDb, Engine},
    prelude::*,
};

type Kept<T> = LazyCell<ManuallyDrop<Gd<T>>>;

thread_local! {
    static ENGINE: Kept<Engine> = LazyCell::new(|| ManuallyDrop::new(Engine::singleton()));
    static CLASS_DB: Kept<ClassDb> = LazyCell::new(|| ManuallyDrop::new(ClassDb::singleton()));
}

pub(crate) fn engine() -> Gd<Engine> {
    ENGINE.with(|engine| Gd::clone(engine))
}

pub(crate) fn class_db() -> Gd<ClassDb> {
    CLASS_DB.with(|classes| Gd::clone(classes))
}
