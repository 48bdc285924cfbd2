use didi_core::Result;
use didi_tools::{
    editor::{Bus, BusEffect, ReadBuses},
    value::float_to_json,
};
use godot::{classes::AudioServer, prelude::*};

pub async fn read(_: ReadBuses) -> Result<Vec<Bus>> {
    let server = AudioServer::singleton();
    let bus = |index: i32| {
        let count = server.get_bus_effect_count(index);
        let effect = |at| {
            Some(BusEffect {
                class: server.get_bus_effect(index, at)?.get_class().to_string(),
                enabled: server.is_bus_effect_enabled(index, at),
            })
        };
        Bus {
            effects: (0..count).filter_map(effect).collect(),
            index: index as usize,
            name: server.get_bus_name(index).to_string(),
            volume_db: float_to_json(server.get_bus_volume_db(index).into()),
            mute: server.is_bus_mute(index),
            solo: server.is_bus_solo(index),
            bypass_effects: server.is_bus_bypassing_effects(index),
            send: server.get_bus_send(index).to_string(),
        }
    };
    Ok((0..server.get_bus_count()).map(bus).collect())
}
