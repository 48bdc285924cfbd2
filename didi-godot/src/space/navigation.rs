use std::time::Duration;

use didi_core::{Error, Remedy, Result, Status};
use didi_tools::{
    space::{QueryPath, Route},
    value::Point,
};
use godot::prelude::*;

use super::Dimension;
use crate::{
    bridge::frames,
    places::{Engined, Plain},
    scene::Scene,
};

const MAX_POINTS: usize = 4096;
/// How much further than the nearest navigable point a path may end, and still have arrived.
const TOLERANCE: f32 = 0.01;
const MAX_SYNC_FRAMES: usize = 120;

/// The editor's server takes up changes only when it is told to, and builds them on other threads.
async fn catch_up(server: &mut Gd<Object>, map: &Variant) {
    let mut last = Vec::new();
    for _ in 0..MAX_SYNC_FRAMES {
        server.call("map_set_use_async_iterations", vslice![*map, false]);
        let regions = server
            .call("map_get_regions", vslice![*map])
            .try_to::<AnyArray>()
            .into_iter()
            .flat_map(|regions| Vec::from_iter(regions.iter_shared()));
        let regions: Vec<_> = regions.collect();
        for region in &regions {
            server.call("region_set_use_async_iterations", vslice![*region, false]);
        }
        server.call("map_force_update", vslice![*map]);
        let mut now: Vec<_> =
            regions.iter().map(|region| server.call("region_get_iteration_id", vslice![*region])).collect();
        now.push(server.call("map_get_iteration_id", vslice![*map]));
        if now == last && now.iter().all(Variant::booleanize) {
            return;
        }
        last = now;
        frames::next().await;
    }
}

pub async fn path(op: QueryPath) -> Result<Route> {
    let (scene, dimension) = (Scene::current_settled().await?, Dimension(op.start_point.dimension()));
    let (mut server, map) = (dimension.server("NavigationServer")?, dimension.of_world(&scene, "navigation_map")?);
    if !scene.is_game {
        catch_up(&mut server, &map).await;
    }
    if !frames::until(Duration::from_secs(2), || server.clone().call("map_get_iteration_id", vslice![map]).booleanize())
        .await
    {
        return Err(Error::new(
            Status::CONFLICT,
            "The navigation map is not built yet.",
            Remedy::retry_after(Duration::from_secs(1)),
        ));
    }
    let [start, end]: [Variant; 2] = [op.start_point, op.end_point].map(Engined::engined);
    let path = server.call("map_get_path", vslice![map, start, end, op.optimize, op.navigation_layers]);
    let count = path.call("size", &[]).to::<i64>();
    let point = |at: i64| path.call("get", vslice![at]).plain();
    let from_end = |point: Point| Engined::<Vector3>::engined(point).distance_to(op.end_point.engined());
    let distance_to_end = (count > 0).then(|| point(count - 1)).flatten().map(from_end);
    let nearest = server.call("map_get_closest_point", vslice![map, end]).plain().map(from_end);
    Ok(Route {
        dimension: dimension.0,
        reachable: count > 0,
        reaches_end: distance_to_end.zip(nearest).is_some_and(|(distance, nearest)| distance <= nearest + TOLERANCE),
        distance_to_end,
        points: (0..count).take(MAX_POINTS).filter_map(point).collect(),
        truncated: count as usize > MAX_POINTS,
        navigation_layers: op.navigation_layers,
        optimize: op.optimize,
    })
}
