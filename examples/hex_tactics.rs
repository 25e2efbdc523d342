//! Three kinds of unit price the same hexes differently, and block one another.
//! Hover over a unit to see its range. Click it, then click a hex to move it there.

mod common;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilepath::prelude::*;
use clap::Parser;

/// Grass, `f`orest, water and mountains. The capitals are units: infantry, riders and boats.
const MAP: [&str; 11] = [
    "^^..ff....~~..f^^",
    "^...fff..~~...ff^",
    "..I..f...~~.I....",
    ".......f.~...ff..",
    ".ff..I..~~~..fR..",
    ".fff..R.~B~~.....",
    "..f.....~~~..^^..",
    "....^^I.......^..",
    ".R..^.f..~..I....",
    "f......f~~~...ff.",
    "ff...~~~~B~~..fff",
];
const SIZE: TilemapSize = TilemapSize::new(MAP[0].len() as u32, MAP.len() as u32);
const GRASS: Terrain = Terrain(0);
const FOREST: Terrain = Terrain(1);
const WATER: Terrain = Terrain(2);
const MOUNTAIN: Terrain = Terrain(3);
const HELP: &str = "Hover over Infantry, Riders or Boats for range. Click one, then a hex.";

/// What a unit may spend on one move.
#[derive(Component)]
struct Moves(u32);

#[derive(Resource)]
struct Selected(Entity);

fn main() -> AppExit {
    App::new()
        .add_plugins((common::Example::parse(), TilemapPlugin))
        .add_plugins(TilePathPlugin::default())
        .insert_resource(ClearColor(SLATE_900.into()))
        .add_systems(Startup, spawn)
        .add_systems(Update, command)
        .run()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let (map, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(SIZE));
    let on_land = Profile::default().forbid(WATER);
    let [infantry, riders, boats] = [
        (on_land.clone().price(FOREST, TileCost::new(2))).price(MOUNTAIN, TileCost::new(3)),
        on_land.price(FOREST, TileCost::new(4)).forbid(MOUNTAIN),
        (Profile::default().price_others(TileCost::WALL)).price(WATER, TileCost::PLAIN),
    ]
    .map(|profile| commands.spawn(NavProfile::new(map, profile)).id());

    for (y, row) in (0..).zip(MAP.iter().rev()) {
        for (x, letter) in (0..).zip(row.chars()) {
            let (position, tilemap_id) = (TilePos::new(x, y), TilemapId(map));
            let terrain = match letter {
                'f' => FOREST,
                '~' | 'B' => WATER,
                '^' => MOUNTAIN,
                _ => GRASS,
            };
            let tile = TileBundle {
                position,
                tilemap_id,
                ..default()
            };
            storage.set(&position, commands.spawn((tile, terrain)).id());
            let (grid, moves, colour) = match letter {
                'I' => (infantry, 4, ROSE_600),
                'R' => (riders, 5, VIOLET_600),
                'B' => (boats, 5, AMBER_600),
                _ => continue,
            };
            let unit = commands.spawn((
                Occupant::new(grid, position)
                    .avoiding(Avoid::Always)
                    .with_stance(Stance::HoldsGround),
                PathRequest::new(grid, position, position),
                FollowPath::with_speed(7.0),
                Moves(moves),
                Mesh2d(assets.add(Circle::new(21.0).into())),
                MeshMaterial2d(assets.add(ColorMaterial::from_color(colour))),
                Transform::from_xyz(0.0, 0.0, 1.0),
                children![(Text2d::new(letter), Transform::from_xyz(0.0, 0.0, 0.1))],
            ));
            let unit = unit.id();
            if letter == 'R' && x == 6 {
                commands.insert_resource(Selected(unit));
            }
        }
    }
    let tilemap = TilemapBundle {
        size: SIZE,
        storage,
        map_type: TilemapType::Hexagon(HexCoordSystem::RowOdd),
        texture: TilemapTexture::Single(assets.load("hex.png")),
        tile_size: TilemapTileSize::new(64.0, 74.0),
        grid_size: TilemapGridSize::new(64.0, 74.0),
        anchor: TilemapAnchor::Center,
        transform: Transform::from_xyz(0.0, -16.0, 0.0),
        ..default()
    };
    commands.entity(map).insert((tilemap, NavGrid::default()));
    commands.spawn(Camera2d);
    let margin = UiRect::axes(px(80), px(16));
    commands.spawn((
        Text::new(HELP),
        Node {
            margin,
            ..default()
        },
    ));
}

#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
fn command(
    pointer: common::Pointer,
    map: Single<Entity, With<NavGrid>>,
    mut units: Query<(&mut PathRequest, &Moves, &Transform)>,
    mut tiles: Query<(&TilePos, &Terrain, &mut TileColor)>,
    mut selected: ResMut<Selected>,
    occupancy: Res<Occupancy>,
    mut finder: Pathfinder,
    mut gizmos: Gizmos,
) -> Result {
    let hex = pointer
        .in_world()
        .and_then(|point| finder.world_to_tile(*map, point));
    let hovered = hex.and_then(|hex| occupancy.holder(*map, hex));
    if let Some(unit) = hovered.filter(|_| pointer.clicked()) {
        selected.0 = unit;
    }
    gizmos.circle_2d(
        units.get(selected.0)?.2.translation.xy(),
        25.0,
        Color::WHITE,
    );

    let unit = hovered.unwrap_or(selected.0);
    let (mut request, moves, _) = units.get_mut(unit)?;
    // There is no grid until the plugin's first tick.
    let Ok(range) = finder.range_under(request.grid, request.from, moves.0, &occupancy.rules(unit))
    else {
        return Ok(());
    };
    for (&pos, &terrain, mut colour) in &mut tiles {
        let ground = match terrain {
            FOREST => GREEN_700,
            WATER => SKY_500,
            MOUNTAIN => STONE_400,
            _ => LIME_500,
        };
        let shade = if range.contains(pos) { 0.0 } else { 0.55 };
        colour.0 = ground.mix(&SLATE_900, shade).into();
    }
    if let Some(path) = hex
        .and_then(|hex| range.path_to(hex))
        .filter(|_| hovered.is_none())
    {
        let points = path
            .tiles()
            .iter()
            .filter_map(|&pos| finder.tile_to_world(*map, pos));
        gizmos.linestrip_2d(points, Color::WHITE);
        if pointer.clicked() {
            request.goal = path.end().into();
        }
    }
    Ok(())
}
