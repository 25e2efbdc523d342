//! What the tuner knows of the chosen grid, kept current on each frame.

mod pointer;
mod work;

use bevy::{camera::RenderTarget, ecs::system::SystemParam, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Comparison, Tuner,
    explain::{Alternative, Breach, EstimateMap},
    input_capture::InputCapture,
    playback::{Playback, PlaybackMode},
};
use crate::{
    debug::{Figures, OverlayLayers, PathOverlay, Shading, colors::*, throttle::Throttle},
    grid::GridVersion,
    plugin::GridState,
    route::{Heuristic, PathError, PathQuery, SearchSettings, Searcher},
};

pub(super) const MOST_LANDMARKS: usize = 16;
/// The tiles that the start can reach, and the goal's region.
pub(super) const SIDES: [Srgba; 2] = [BLUE, ORANGE];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tab {
    #[default]
    Units,
    WhyNot,
    Probe,
    Estimate,
    Compare,
    Map,
    Grid,
    Live,
    File,
}

/// What a click on the map does, in place of reaching the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Unit,
    /// The goal is picked next.
    Start,
    Goal,
    Via,
    Landmark,
}

/// The answer to "why not?".
pub(super) enum Verdict {
    Alternative(Result<Alternative, PathError>),
    NoPath(PathError, Option<Breach>),
}

#[derive(Resource, Default)]
pub(super) struct Session {
    /// The grid that the rest is about.
    pub grid: Option<Entity>,
    pub overlay: Option<Entity>,
    pub tab: Tab,
    pub tool: Option<Tool>,
    pub hovered: Option<TilePos>,
    pub unit: Option<Entity>,
    /// The trip that three of the tabs are about, and the request that it came from, if any.
    pub start: Option<TilePos>,
    pub goal: Option<TilePos>,
    request: Option<PathQuery>,
    /// A unit's request that is to be shown on a tab, and its grid.
    pub wanted: Option<(Entity, PathQuery, Tab)>,
    pub via: Option<TilePos>,
    pub verdict: Option<Verdict>,
    pub playback: Playback,
    /// Landmarks placed by hand. The one being dragged is last.
    pub landmarks: Option<Vec<TilePos>>,
    pub estimate: Option<EstimateMap>,
    next_estimate: Option<EstimateMap>,
    pub comparison: Option<Comparison>,
    /// The game's own heuristic, kept so that it can be chosen again.
    pub custom: Option<Heuristic>,
    /// The tab whose colours are on the map.
    painted: Option<Tab>,
    judged: Option<(PathQuery, Option<TilePos>, GridVersion)>,
    searcher: Searcher,
    throttle: Throttle,
}

#[derive(SystemParam)]
pub(super) struct Stage<'w, 's> {
    grids: Query<'w, 's, (Entity, &'static GridState, &'static SearchSettings)>,
    overlays: Query<'w, 's, (&'static mut PathOverlay, &'static mut Visibility)>,
    cameras: Query<
        'w,
        's,
        (
            &'static Camera,
            &'static RenderTarget,
            &'static GlobalTransform,
        ),
    >,
    figures: Figures<'w, 's>,
}

impl Stage<'_, '_> {
    fn busiest_grid(&self) -> Option<Entity> {
        let busiest = self
            .grids
            .iter()
            .max_by_key(|(_, state, _)| state.stats().answered);
        busiest.map(|(grid, ..)| grid)
    }
}

impl Session {
    /// Goes to a tab, and takes up the tool that it needs first.
    pub fn open(&mut self, tab: Tab) {
        self.tab = tab;
        self.tool = match tab {
            Tab::Units => Some(Tool::Unit),
            Tab::WhyNot | Tab::Probe if self.query().is_none() => Some(Tool::Start),
            Tab::WhyNot => Some(Tool::Via),
            Tab::Estimate if self.goal.is_none() => Some(Tool::Goal),
            _ => None,
        };
    }

    /// Makes `request` the trip, and shows it on `tab`.
    pub fn show(&mut self, request: PathQuery, tab: Tab) {
        (self.start, self.goal, self.via) = (
            Some(request.from),
            request.goal.tiles().first().copied(),
            None,
        );
        self.request = Some(request);
        self.playback.restart();
        self.playback.mode = PlaybackMode::ToTheEnd;
        self.open(tab);
    }

    pub fn query(&self) -> Option<PathQuery> {
        self.request
            .clone()
            .or_else(|| Some(PathQuery::new(self.start?, self.goal?)))
    }
}

pub(super) fn update(
    mut tuner: ResMut<Tuner>,
    mut session: ResMut<Session>,
    mut input_capture: ResMut<InputCapture>,
    mut stage: Stage,
    time: Res<Time<Real>>,
    mut commands: Commands,
) {
    let (picks, dragged) = (
        core::mem::take(&mut input_capture.picks),
        input_capture.drag(),
    );
    let (cursor, session) = (input_capture.cursor_on_map(), &mut *session);
    // The panel claims its input anew each time that it is drawn.
    input_capture.claim = default();
    if let Some((_, mut visibility)) = session
        .overlay
        .and_then(|it| stage.overlays.get_mut(it).ok())
    {
        visibility.set_if_neq(if tuner.is_open {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
    if !tuner.is_open {
        return;
    }

    let wanted = session.wanted.take();
    tuner.grid = wanted.as_ref().map(|wanted| wanted.0).or(tuner.grid);
    if !tuner.grid.is_some_and(|grid| stage.grids.contains(grid)) {
        tuner.grid = stage.busiest_grid();
    }
    if session.grid != tuner.grid {
        let tab = session.tab;
        *session = Session {
            grid: tuner.grid,
            overlay: session.overlay,
            unit: session.unit,
            ..default()
        };
        session.open(tab);
    }
    wanted
        .into_iter()
        .for_each(|(_, request, tab)| session.show(request, tab));
    let Some((entity, state, search)) = tuner.grid.and_then(|it| stage.grids.get(it).ok()) else {
        return;
    };
    if matches!(search.heuristic, Heuristic::Custom(_)) {
        session.custom = Some(search.heuristic.clone());
    }

    session.hovered = cursor.and_then(|pixel| stage.tile_at(pixel, state));
    picks
        .into_iter()
        .for_each(|pixel| _ = session.press(pixel, &stage, state));
    let open_tile = |pixel| {
        stage
            .tile_at(pixel, state)
            .filter(|&pos| state.grid().is_some_and(|it| it.is_open(pos)))
    };
    dragged
        .and_then(open_tile)
        .and_then(|tile| session.drag(tile));
    let colors = state
        .grid()
        .and_then(|grid| session.advance(grid, search, [time.delta(), tuner.slice]));
    if let Some(comparison) = &mut session.comparison {
        comparison.advance(tuner.slice);
    }

    let overlay = session.overlay.filter(|&it| stage.overlays.contains(it));
    let overlay = *session.overlay.insert(overlay.unwrap_or_else(|| {
        let bare = PathOverlay {
            landmarks: false,
            paths: 0,
            opacity: 0.8,
            ..PathOverlay::new(entity).with_shading(Shading::Off)
        };
        let layers = OverlayLayers {
            passages: true,
            troubles: true,
            ..default()
        };
        commands
            .spawn((Name::new("Tuner overlay"), bare, layers))
            .id()
    }));
    if let Ok((overlay, _)) = stage.overlays.get_mut(overlay) {
        overlay.map_unchanged(|it| &mut it.grid).set_if_neq(entity);
    }
    if let Some(colors) = colors {
        commands.entity(overlay).try_insert(colors);
    }
}
