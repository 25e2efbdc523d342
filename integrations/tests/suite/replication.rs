//! A server that finds paths and a client that is told of them, on bevy_replicon's in-memory test app.

use std::time::Duration;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_ecs_tilemap::prelude::*;
use bevy_replicon::{prelude::*, test_app::ServerTestAppExt};
use bevy_tilepath::prelude::*;

type Unit<'a> = (Ref<'a, PathRequest>, Ref<'a, Occupant>, Ref<'a, PathStatus>);

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        RepliconPlugins.set(ServerPlugin::new(Last)),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
        100,
    )))
    .replicate::<PathRequest>()
    .replicate::<Occupant>()
    .replicate::<PathStatus>();
    app
}

#[test]
fn a_client_follows_a_unit_and_is_sent_nothing_while_it_stands() {
    let (mut server, mut client) = (app(), app());
    server.add_plugins(TilePathPlugin::default().in_schedule(Update));
    server.finish();
    client.finish();
    client.world_mut().spawn_batch([(); 9]);
    server.connect_client(&mut client);

    let world = server.world_mut();
    let map = world
        .spawn((Replicated, NavGrid::default(), TilemapSize::new(8, 1)))
        .id();
    world.spawn_batch((0..8).map(|x| (TilePos::new(x, 0), TilemapId(map))));
    let guard = world
        .spawn((
            Replicated,
            Occupant::new(map, TilePos::new(5, 0)).in_team(1),
        ))
        .id();
    let start = TilePos::new(0, 0);
    let request = PathRequest::new(map, start, TilePos::new(7, 0));
    world.spawn((
        Replicated,
        request,
        Occupant::new(map, start),
        FollowPath::default(),
    ));

    let mut statuses = Vec::new();
    let mut last_changes = None;
    for tick in 0..80 {
        if tick == 40 {
            server.world_mut().despawn(guard);
        }
        server.update();
        server.exchange_with_client(&mut client);
        client.update();
        server.exchange_with_client(&mut client);

        let [sent, got] = [&mut server, &mut client].map(|app| {
            let (request, occupant, status) =
                app.world_mut().query::<Unit>().single(app.world()).unwrap();
            let blocker = match *status {
                PathStatus::Blocked { by } => Some(app.world().get::<Occupant>(by).unwrap().tile),
                _ => None,
            };
            assert!(app.world().get_entity(request.grid).is_ok() && request.grid == occupant.grid);
            let changes = [
                request.last_changed(),
                occupant.last_changed(),
                status.last_changed(),
            ];
            (
                (
                    request.from,
                    occupant.tile,
                    std::mem::discriminant(&*status),
                    blocker,
                ),
                changes,
            )
        });
        assert_eq!(sent.0, got.0, "on tick {tick}");
        if let Some((shown, changes)) = last_changes.replace(got) {
            assert_eq!(shown == got.0, changes == got.1, "on tick {tick}");
        }
        statuses.push(got.0);
    }
    assert_eq!(statuses[39].3, Some(TilePos::new(5, 0)));
    assert_eq!(
        (statuses[79].0, statuses[79].2),
        (
            TilePos::new(7, 0),
            std::mem::discriminant(&PathStatus::Arrived)
        )
    );
}
