//! The level files, and setting one up to be played.

use std::{fs, path::PathBuf};

use anyhow::{anyhow, ensure};
use bevy::{asset::LoadState, prelude::*};
use bevy_tilepath::{
    map_file::{TextMap, TextMapPlugin},
    prelude::*,
};

use crate::{
    Stage,
    art::Art,
    board::Board,
    camera::View,
    couriers::Hire,
    depots::Town,
    round::{Phase, Round},
    terrain::{Structure, legend},
};

const CREW: usize = 48;
const OWN_MAP_STONE: u32 = 150;

/// Each level's name, its file, and the stone that the player starts with.
const LEVELS: [(&str, &str, u32); 3] = [
    ("Riverside", "levels/riverside.map", 70),
    ("The Moat", "levels/moat.map", 70),
    ("The Fens", "levels/fens.map", 140),
];

/// A map named on the command line.
pub struct OwnMap {
    name: String,
    map: TextMap,
}

impl OwnMap {
    pub fn read(file: PathBuf) -> anyhow::Result<Self> {
        let parse = || {
            let map = TextMap::parse(&fs::read_to_string(&file)?, &legend())?;
            ensure!(map.size().count() > 0, "the map has no tiles");
            Ok(map)
        };
        let name = file.file_stem().unwrap_or_default();
        Ok(Self {
            map: parse()
                .map_err(|error: anyhow::Error| error.context(file.display().to_string()))?,
            name: name.to_string_lossy().into(),
        })
    }
}

pub struct LevelsPlugin {
    pub own_map: Option<OwnMap>,
}

impl Plugin for LevelsPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(TextMapPlugin { legend: legend() });
        let world = app.world_mut();
        let all = match &self.own_map {
            Some(OwnMap { name, map }) => {
                vec![Level::new(
                    name,
                    world.add_asset(map.clone()),
                    OWN_MAP_STONE,
                )]
            }
            None => LEVELS
                .map(|(name, file, stone)| Level::new(name, world.load_asset(file), stone))
                .into(),
        };
        app.insert_resource(Levels { all, index: 0 }).add_systems(
            Update,
            (
                // In this order, a frame passes between the two, in which the plugin makes the grid.
                settle.pipe(exit_on_error).run_if(Phase::Settling.is_now()),
                choose_level,
                lay_out.pipe(exit_on_error).run_if(Phase::Loading.is_now()),
            )
                .chain()
                .in_set(Stage::Load),
        );
    }
}

/// Marks what is despawned when a level ends.
#[derive(Component, Default)]
pub struct InLevel;

pub struct Level {
    pub name: String,
    /// The best score since the game was started.
    pub best: Option<f32>,
    map: Handle<TextMap>,
    stone: u32,
}

impl Level {
    fn new(name: &str, map: Handle<TextMap>, stone: u32) -> Self {
        Self {
            name: name.into(),
            best: None,
            map,
            stone,
        }
    }
}

#[derive(Resource)]
pub struct Levels {
    all: Vec<Level>,
    index: usize,
}

impl Levels {
    pub fn current(&self) -> &Level {
        &self.all[self.index]
    }

    pub fn current_mut(&mut self) -> &mut Level {
        &mut self.all[self.index]
    }
}

fn choose_level(
    keys: Res<ButtonInput<KeyCode>>,
    mut levels: ResMut<Levels>,
    mut round: ResMut<Round>,
) {
    if keys.just_pressed(KeyCode::KeyL) {
        levels.index = (levels.index + 1) % levels.all.len();
    }
    if keys.any_just_pressed([KeyCode::KeyL, KeyCode::KeyR]) {
        round.phase = Phase::Loading;
    }
}

/// Swaps the old level for the chosen one's tiles, as soon as its file has loaded.
fn lay_out(
    levels: Res<Levels>,
    (assets, maps, art): (Res<AssetServer>, Res<Assets<TextMap>>, Res<Art>),
    old: Query<Entity, With<InLevel>>,
    tuned: Query<(&NavGrid, &SearchSettings)>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) -> anyhow::Result<()> {
    let level = levels.current();
    if let LoadState::Failed(error) = assets.load_state(&level.map) {
        return Err(error.into());
    }
    if let Some(map) = maps.get(&level.map) {
        for entity in &old {
            commands.entity(entity).despawn();
        }
        // The tuner may have changed these.
        let settings = tuned
            .single()
            .map(|(nav, search)| (nav.clone(), search.clone()));
        Board::spawn(
            &mut commands,
            map,
            art.tiles.clone(),
            settings.unwrap_or_default(),
        );
        *round = Round::new(level.stone);
        round.phase = Phase::Settling;
    }
    Ok(())
}

/// Puts depots and couriers on the new grid, and starts the clock.
fn settle(
    (levels, maps, art): (Res<Levels>, Res<Assets<TextMap>>, Res<Art>),
    mut boards: Query<(Entity, &mut Board)>,
    finder: Pathfinder,
    (mut round, mut view, mut time): (ResMut<Round>, ResMut<View>, ResMut<Time<Virtual>>),
    mut commands: Commands,
) -> anyhow::Result<()> {
    let level = levels.current();
    let map = maps
        .get(&level.map)
        .ok_or_else(|| anyhow!("the level is not loaded"))?;
    let (grid, mut board) = boards.single_mut()?;
    let town = finder
        .grid(grid)
        .and_then(|grid| Town::found(map, grid))
        .ok_or_else(|| anyhow!("{}: no two open tiles are joined", level.name))?;
    let centre = |pos| finder.tile_to_world(grid, pos).unwrap_or_default();
    for route in &town.routes {
        commands.spawn((art.stall(route.good, centre(route.stall)), InLevel));
        commands.spawn((art.house(route.good, centre(route.house)), InLevel));
    }
    for pos in town.depots() {
        let depot = board.tile(pos).with(Some(Structure::Depot), 0);
        board.set(pos, depot);
    }
    let bounds = Rect::from_corners(
        centre(town.bounds.min.into()),
        centre(town.bounds.max.into()),
    );
    view.look_at(bounds);
    commands.entity(grid).insert(town);
    commands.trigger(Hire(CREW));
    round.phase = Phase::Playing;
    time.unpause();
    Ok(())
}

fn exit_on_error(In(result): In<anyhow::Result<()>>, mut exit: MessageWriter<AppExit>) {
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        exit.write(AppExit::from_code(2));
    }
}
