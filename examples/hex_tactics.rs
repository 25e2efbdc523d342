//! Three kinds of unit price the same hexes differently, on a map with rivers that wraps east to west.
//! Click a unit to see its range. Hover over a hex for the way of fewest turns, and click to take the first.

mod common;

use std::ops::RangeInclusive;

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::{helpers::hex_grid::neighbors::HexNeighbors, prelude::*};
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
/// Each river runs along the east side of one column of hexes, from one row to another.
const RIVERS: [(u32, RangeInclusive<u32>); 2] = [(3, 0..=6), (13, 4..=10)];
const RIVER_COST: u8 = 2;
const HELP: &str = "Click Infantry, Riders or Boats, then a hex. Rivers cost 2. East joins west.";

#[derive(Component)]
struct Moves(MovePoints);

/// The unit, and the hex that its way was last shown to.
#[derive(Resource)]
struct Selected(Entity, TilePos);

fn main() -> AppExit {
    App::new()
        .add_plugins((common::Example::parse(), TilemapPlugin))
        .add_plugins(TilePathPlugin::default())
        .insert_resource(ClearColor(SLATE_900.into()))
        .add_systems(Startup, spawn)
        .add_systems(Update, (command, draw_rivers))
        .run()
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut gizmos: ResMut<GizmoConfigStore>) {
    gizmos.config_mut::<DefaultGizmoConfigGroup>().0.line.width = 3.0;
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
            // Infantry press on with any point that is left. The others must pay in full.
            let (grid, moves, colour) = match letter {
                'I' => (
                    infantry,
                    MovePoints::new(3, LastStep::TakesTheRest),
                    ROSE_600,
                ),
                'R' => (riders, MovePoints::new(4, LastStep::Waits), VIOLET_600),
                'B' => (boats, MovePoints::new(5, LastStep::Waits), AMBER_600),
                _ => continue,
            };
            let unit = commands.spawn((
                Occupant::new(grid, position).with_stance(Stance::Squeezes { slowdown: 1.0 }),
                PathRequest::new(grid, position, position),
                FollowPath::with_speed(7.0),
                Moves(moves),
                Mesh2d(assets.add(Circle::new(21.0).into())),
                MeshMaterial2d(assets.add(ColorMaterial::from_color(colour))),
                Transform::from_xyz(0.0, 0.0, 1.0),
                children![(Text2d::new(letter), Transform::from_xyz(0.0, 0.0, 0.1))],
            ));
            let unit = unit.id();
            if letter == 'R' && x == 1 {
                commands.insert_resource(Selected(unit, TilePos::new(12, 9)));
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
    commands.entity(map).insert((
        tilemap,
        NavGrid {
            wrap: Wrap::X,
            ..default()
        },
    ));
    for (column, rows) in RIVERS {
        for bank in rows.clone().map(|y| TilePos::new(column, y)) {
            let around = HexNeighbors::get_neighboring_positions_row_odd(&bank, &SIZE);
            for &far in around
                .iter()
                .filter(|far| far.x > column && rows.contains(&far.y))
            {
                commands.spawn(NavPassage::new(
                    map,
                    Passage::EdgeCost(bank, far, RIVER_COST),
                ));
            }
        }
    }
    commands.spawn(common::camera());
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
    selected.1 = hex.unwrap_or(selected.1);
    if let Some(unit) = hex
        .and_then(|hex| occupancy.holder(*map, hex))
        .filter(|_| pointer.clicked())
    {
        selected.0 = unit;
    }
    let allies: Vec<_> = units.iter().map(|unit| unit.0.from).collect();
    let (mut request, &Moves(points), place) = units.get_mut(selected.0)?;
    gizmos.circle_2d(place.translation.xy(), 25.0, Color::WHITE);

    let rules = Rules::default()
        .passing(allies.into_iter().filter(|&ally| ally != request.from))
        .in_turns(points);
    // There is no grid until the plugin's first tick.
    let Ok(range) = finder.range_under(request.grid, request.from, points.left, &rules) else {
        return Ok(());
    };
    for (&pos, &terrain, mut colour) in &mut tiles {
        let ground = match terrain {
            FOREST => GREEN_700,
            WATER => SKY_500,
            MOUNTAIN => STONE_400,
            _ => LIME_500,
        };
        let shade = if range.contains(pos) { 0.1 } else { 0.6 };
        colour.0 = ground.mix(&SLATE_900, shade).into();
    }
    let centre = |finder: &Pathfinder, pos| finder.tile_to_world(*map, pos).unwrap_or_default();
    for (pos, cost) in range.tiles().skip(1) {
        label(
            &mut gizmos,
            centre(&finder, pos) - Vec2::Y * 22.0,
            &format!("{cost:.0}"),
            11.0,
            SLATE_900,
        );
    }
    let query = PathQuery::new(request.from, selected.1).with_rules(rules);
    if let Ok(path) = finder.answer(request.grid, &query) {
        draw_path(&mut gizmos, &path, |pos| centre(&finder, pos));
        if let Some(&stop) = path.turn_ends().first().filter(|_| pointer.clicked()) {
            request.query = PathQuery {
                goal: path.tiles()[stop].into(),
                ..query
            };
        }
    }
    Ok(())
}

fn draw_path(gizmos: &mut Gizmos, path: &Path, centre: impl Fn(TilePos) -> Vec2) {
    let width = centre(TilePos::new(1, 0)).x - centre(TilePos::new(0, 0)).x;
    for step in path.tiles().windows(2) {
        // A step across the seam leaves by one edge and comes in at the other.
        let (from, to, lap) = (centre(step[0]), centre(step[1]), width * SIZE.x as f32);
        let half = (to - from - Vec2::X * lap * ((to.x - from.x) / lap).round()) / 2.0;
        gizmos.line_2d(from, from + half, Color::WHITE);
        gizmos.line_2d(to - half, to, Color::WHITE);
    }
    for (turn, &stop) in (1..).zip(path.turn_ends()) {
        let point = centre(path.tiles()[stop]);
        gizmos.circle_2d(point, 6.0, YELLOW_300);
        label(
            gizmos,
            point + Vec2::Y * 20.0,
            &format!("{turn}"),
            16.0,
            YELLOW_300,
        );
    }
}

fn draw_rivers(passages: Query<&NavPassage>, finder: Pathfinder, mut gizmos: Gizmos) {
    for passage in &passages {
        if let Passage::EdgeCost(a, b, _) = passage.kind
            && let [Some(a), Some(b)] = [a, b].map(|pos| finder.tile_to_world(passage.grid, pos))
        {
            let (middle, along) = (a.midpoint(b), (b - a).perp() * 0.3);
            for aside in [-0.03, 0.0, 0.03].map(|share| (b - a) * share) {
                gizmos.line_2d(middle + aside - along, middle + aside + along, SKY_300);
            }
        }
    }
}

fn label(gizmos: &mut Gizmos, point: Vec2, text: &str, size: f32, colour: Srgba) {
    gizmos.text_2d(point, text, size, Vec2::ZERO, colour);
}
