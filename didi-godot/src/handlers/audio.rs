//! The audio buses. The engine refuses nothing here, and the editor saves them without a word.

use didi_core::{Error, Plan, Remedy, Result, Status};
use didi_tools::{
    audio::{AddBus, BusAdded, BusConfigured, BusName, ConfigureBus, Mix},
    editor::{Bus, BusEffect, ReadBuses},
    value::float_to_json,
};
use godot::{
    classes::{AudioEffect, AudioServer},
    prelude::*,
};

use crate::{
    base::{
        classes::Loose,
        codec::{Decoder, Encoder, Slot},
        effects, engine,
        files::{self, layout_path},
        planned::Planned,
        scene::Scene,
        unreadable,
    },
    editor,
    router::Router,
};

pub(crate) fn route(router: &mut Router) {
    router.read(read).write(add).write(configure);
}

fn effects(index: i32) -> Vec<Gd<AudioEffect>> {
    let server = AudioServer::singleton();
    (0..server.get_bus_effect_count(index)).filter_map(|at| server.get_bus_effect(index, at)).collect()
}

fn bus(index: i32) -> Bus {
    let server = AudioServer::singleton();
    let effect = |(effect, at): (Gd<AudioEffect>, i32)| BusEffect {
        class: effect.get_class().to_string(),
        enabled: server.is_bus_effect_enabled(index, at),
    };
    Bus {
        effects: effects(index).into_iter().zip(0..).map(effect).collect(),
        index: index as usize,
        name: server.get_bus_name(index).to_string(),
        volume_db: float_to_json(server.get_bus_volume_db(index).into()),
        mute: server.is_bus_mute(index),
        solo: server.is_bus_solo(index),
        bypass_effects: server.is_bus_bypassing_effects(index),
        send: server.get_bus_send(index).to_string(),
    }
}

fn buses() -> Vec<Bus> {
    (0..AudioServer::singleton().get_bus_count()).map(bus).collect()
}

async fn read(_: ReadBuses) -> Result<Vec<Bus>> {
    Ok(buses())
}

fn index_of(name: &str, field: &str) -> Result<i32> {
    Some(AudioServer::singleton().get_bus_index(name)).filter(|index| *index >= 0).ok_or_else(|| {
        Error::new(Status::NOT_FOUND, format!("There is no bus `{name}`."), Remedy::field(field))
            .suggesting(name, buses().into_iter().map(|bus| bus.name))
    })
}

/// Runs `work` with a scene for values to be read against. An effect names no node, so any will do.
fn without_scene<T>(work: impl FnOnce(&Scene) -> T) -> T {
    let root = Loose::new(Node::new_alloc());
    work(&Scene::in_editor(root.clone()))
}

/// A [`Mix`] whose effects have been made.
struct Settings {
    mix: Mix,
    effects: Option<Vec<Gd<AudioEffect>>>,
}

impl Settings {
    fn new(mix: Mix) -> Result<Self> {
        let effect = |(at, json)| {
            let place = format!("effects[{at}]");
            without_scene(|scene| Decoder::new(scene).resource(json))
                .map_err(|mismatch| mismatch.refusal(&place, &place))
        };
        Ok(Self {
            effects: mix
                .effects
                .as_ref()
                .map(|effects| effects.iter().enumerate().map(effect).collect())
                .transpose()?,
            mix,
        })
    }

    /// Those that would undo it on the bus at `index`.
    fn opposite(&self, index: i32) -> Mix {
        let server = AudioServer::singleton();
        let Mix { volume_db, mute, solo, effects: given } = &self.mix;
        let encode = |effect: &Gd<AudioEffect>| {
            without_scene(|scene| Encoder::new(scene).encode(&effect.to_variant(), &Slot::of(VariantType::OBJECT)))
                .unwrap_or_default()
        };
        Mix {
            volume_db: volume_db.map(|_| server.get_bus_volume_db(index).clamp(-80.0, 24.0)),
            mute: mute.map(|_| server.is_bus_mute(index)),
            solo: solo.map(|_| server.is_bus_solo(index)),
            effects: given.as_ref().map(|_| effects(index).iter().map(encode).collect()),
        }
    }

    fn apply(&self, index: i32) {
        let mut server = AudioServer::singleton();
        self.mix.volume_db.into_iter().for_each(|volume| server.set_bus_volume_db(index, volume));
        self.mix.mute.into_iter().for_each(|mute| server.set_bus_mute(index, mute));
        self.mix.solo.into_iter().for_each(|solo| server.set_bus_solo(index, solo));
        if let Some(effects) = &self.effects {
            (0..server.get_bus_effect_count(index)).rev().for_each(|at| server.remove_bus_effect(index, at));
            effects.iter().for_each(|effect| server.add_bus_effect(index, effect));
        }
    }
}

/// Makes a change and saves the layout, or leaves both as they were. It names the file.
async fn saving(change: impl FnOnce()) -> Result<String> {
    let mut server = AudioServer::singleton();
    let path = layout_path();
    let layout = || {
        AudioServer::singleton().generate_bus_layout().ok_or_else(|| Error::internal("The engine has no bus layout."))
    };
    if !path.starts_with("res://") {
        let remedy = Remedy::call("project_set_setting", "Set it to res://default_bus_layout.tres.");
        return Err(Error::new(
            Status::CONFLICT,
            format!("audio/buses/default_bus_layout is `{path}`, which names no file."),
            remedy,
        ));
    }
    files::check_contained(&path)?;
    unreadable::check_readable(&path)?;
    let old = layout()?;
    change();
    let saved =
        files::create_folder_of(&path).and_then(|()| editor::save::save_keeping_comments(&layout()?.upcast(), &path));
    // Setting a layout also keeps the editor from writing the file again a moment later, over any newer change.
    server.set_bus_layout(&if saved.is_ok() { layout()? } else { old });
    // The Audio panel would otherwise keep what it showed, and write that back.
    server.emit_signal("bus_layout_changed", &[]);
    saved?;
    effects::amend(|effects| effects.files.push(path.clone()));
    editor::file_list::register_file(&path).await.map(|()| path)
}

async fn add(op: AddBus) -> Result<Planned<BusAdded>> {
    let present = engine::interface().map(|_| buses())?;
    let settings = Settings::new(op.mix)?;
    if let Some(Bus { name, .. }) = present
        .iter()
        .filter(|bus| bus.name.to_lowercase() == op.name.to_lowercase())
        .max_by_key(|bus| bus.name == *op.name)
    {
        let code = if *name == *op.name { "bus_name_in_use" } else { "bus_name_differs_only_in_case" };
        return Err(Error::new(Status::CONFLICT, format!("There is already a bus `{name}`."), Remedy::field("name"))
            .coded(code));
    }
    index_of(&op.send, "send").map_err(|error| error.coded("send_bus_not_found"))?;

    Ok(Planned::new(Plan::changing(layout_path(), Vec::from_iter(present.iter().map(|bus| &bus.name))), async move {
        let index = present.len() as i32;
        let layout_path = saving(|| {
            let mut server = AudioServer::singleton();
            server.add_bus();
            server.set_bus_name(index, &*op.name);
            server.set_bus_send(index, &*op.send);
            settings.apply(index);
        })
        .await?;
        let adopted_sends = present.into_iter().filter(|bus| bus.send == *op.name).map(|bus| bus.name).collect();
        Ok(BusAdded {
            bus: index as usize,
            after: bus(index),
            adopted_sends,
            layout_written: true,
            layout_path,
            panel_refreshed: true,
            undo_redo_registered: false,
        })
    }))
}

async fn configure(op: ConfigureBus) -> Result<Planned<BusConfigured>> {
    let count = AudioServer::singleton().get_bus_count();
    let index = match &op.bus {
        BusName::Name(name) => index_of(name, "bus")?,
        BusName::Index(index) => i32::try_from(*index).ok().filter(|index| *index < count).ok_or_else(|| {
            Error::new(Status::NOT_FOUND, format!("The buses go from 0 to {}.", count - 1), Remedy::field("bus"))
        })?,
    };
    let before = bus(index);
    let settings = Settings::new(op.mix)?;

    Ok(Planned::new(Plan::changing(&before.name, &before), async move {
        let revert_with = ConfigureBus { bus: op.bus, mix: settings.opposite(index) };
        let layout_path = match engine::interface() {
            Ok(_) => Some(saving(|| settings.apply(index)).await?),
            Err(_) => {
                settings.apply(index);
                None
            }
        };
        Ok(BusConfigured {
            bus: index as usize,
            before,
            after: bus(index),
            revert_with,
            persisted_by_editor: layout_path.is_some(),
            layout_path,
            undo_redo_registered: false,
        })
    }))
}
