//! The tuner's work on the chosen grid, a slice each frame.

use core::time::Duration;

use bevy::{camera::RenderTarget, ecs::system::SystemParam, platform::time::Instant, prelude::*};
use bevy_ecs_tilemap::tiles::TilePos;

use super::{
    Comparison, Tuner,
    explain::{Alternative, Breach, EstimateMap, EstimateOf},
    input_capture::InputCapture,
    playback::{Playback, PlaybackMode},
};
use crate::{
    debug::{
        Figures, OverlayLayers, PathOverlay, SearchOverlay, Shading, Tints, colors::*,
        throttle::Throttle,
    },
    grid::{Grid, GridVersion},
    plugin::GridState,
    route::{Goal, Heuristic, PathError, PathQuery, SearchSettings, Searcher},
};

/// A click this many pixels from a unit or a landmark picks it.
const REACH: f32 = 24.0;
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

    /// The point at a pixel, as seen by the first camera to draw there. Later ones are usually a HUD's.
    fn point_at(&self, pixel: Vec2) -> Option<Vec2> {
        let cameras = self.cameras.iter().filter(|(camera, target, _)| {
            let viewport = camera.logical_viewport_rect();
            camera.is_active
                && matches!(target, RenderTarget::Window(_))
                && viewport.is_some_and(|viewport| viewport.contains(pixel))
        });
        let (camera, _, transform) = cameras.min_by_key(|(camera, ..)| camera.order)?;
        camera.viewport_to_world_2d(transform, pixel).ok()
    }

    fn tile_at(&self, pixel: Vec2, state: &GridState) -> Option<TilePos> {
        state.world_to_tile(self.point_at(pixel)?)
    }

    /// The nearest of `things` that is within reach of a pixel.
    fn nearest<T>(&self, pixel: Vec2, things: impl Iterator<Item = (T, Vec2)>) -> Option<T> {
        let point = self.point_at(pixel)?;
        let reach = point.distance(self.point_at(pixel + Vec2::X)?) * REACH;
        let near = things
            .map(|(thing, at)| (thing, at.distance(point)))
            .filter(|it| it.1 <= reach);
        Some(near.min_by(|a, b| a.1.total_cmp(&b.1))?.0)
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

    fn press(&mut self, pixel: Vec2, stage: &Stage, state: &GridState) -> Option<()> {
        let tile = stage.tile_at(pixel, state);
        match self.tool? {
            Tool::Unit => {
                let units = stage
                    .figures
                    .on(state)
                    .filter_map(|(unit, _)| Some((unit, stage.figures.point(unit)?)));
                self.unit = stage.nearest(pixel, units).or(self.unit);
            }
            Tool::Start => {
                (self.start, self.goal, self.request, self.via, self.tool) =
                    (Some(tile?), None, None, None, Some(Tool::Goal));
                self.playback.restart();
            }
            Tool::Goal => {
                (self.goal, self.request) = (Some(tile?), None);
                self.playback.restart();
                self.open(self.tab);
            }
            Tool::Via => self.via = Some(tile?),
            Tool::Landmark => {
                let (tile, sites) = (
                    tile.filter(|&pos| state.grid().is_some_and(|it| it.is_open(pos)))?,
                    self.landmarks.get_or_insert_default(),
                );
                let placed = sites
                    .iter()
                    .enumerate()
                    .filter_map(|(index, &pos)| Some((index, state.tile_to_world(pos)?)));
                let picked = stage
                    .nearest(pixel, placed)
                    .or((sites.len() == MOST_LANDMARKS).then_some(0));
                picked.into_iter().for_each(|index| _ = sites.remove(index));
                sites.push(tile);
            }
        }
        Some(())
    }

    fn drag(&mut self, tile: TilePos) -> Option<()> {
        match self.tool? {
            Tool::Via => *self.via.as_mut()? = tile,
            Tool::Landmark => *self.landmarks.as_mut()?.last_mut()? = tile,
            Tool::Unit | Tool::Start | Tool::Goal => {}
        }
        Some(())
    }

    /// Does the open tab's work. Returns its colours, if they have changed.
    fn advance(
        &mut self,
        grid: &Grid,
        search: &SearchSettings,
        times: [Duration; 2],
    ) -> Option<(SearchOverlay, Tints)> {
        let is_new = self.painted.replace(self.tab) != Some(self.tab);
        if is_new {
            self.judged = None;
            self.playback.draw_again();
        }
        let tints = match self.tab {
            Tab::Probe => {
                self.query()
                    .iter()
                    .for_each(|query| self.playback.advance(grid, query, search, times));
                return self.playback.redraw().or(is_new.then(default));
            }
            Tab::WhyNot => self.judge(grid),
            Tab::Estimate => {
                let has_news = self.survey(grid, search, times[1]) || is_new;
                has_news.then(|| {
                    self.estimate
                        .as_ref()
                        .map_or_else(default, |map| map.tints.clone())
                })
            }
            _ => None,
        };
        tints
            .or(is_new.then(default))
            .map(|tints| (default(), tints))
    }

    fn judge(&mut self, grid: &Grid) -> Option<Tints> {
        let Some(query) = self.query() else {
            return self.verdict.take().map(|_| default());
        };
        let now = (query.clone(), self.via, grid.version());
        (self.throttle.is_due() && self.judged.as_ref() != Some(&now))
            .then(|| self.judged = Some(now))?;
        let (began, mut tints) = (Instant::now(), Tints::default());
        let goal = self.goal.unwrap_or(query.from);
        let is_cut_off = matches!(query.goal, Goal::Near(_))
            && !grid.is_reachable(query.from, goal)
            && self.via.is_none();
        let error = self
            .searcher
            .answer(
                grid,
                &PathQuery {
                    settings: None,
                    max_nodes: None,
                    ..query.clone()
                },
            )
            .err();
        self.verdict = Some(
            match error.or(is_cut_off.then_some(PathError::Unreachable)) {
                Some(error @ (PathError::Unreachable | PathError::GoalBlocked)) => {
                    tints = sides(grid, query.from, goal);
                    Verdict::NoPath(error, Breach::find(grid, query.from, &query.goal))
                }
                Some(error) => Verdict::NoPath(error, None),
                None => Verdict::Alternative(Alternative::new(
                    &mut self.searcher,
                    grid,
                    &query,
                    self.via.unwrap_or(query.from),
                )),
            },
        );
        self.throttle.note_run(began);
        Some(tints)
    }

    /// Keeps the map of estimates current, finishing each before the next. Returns whether there is a new one.
    fn survey(&mut self, grid: &Grid, search: &SearchSettings, slice: Duration) -> bool {
        let Some(goal) = self.goal else {
            return self.estimate.take().is_some();
        };
        let of = EstimateOf {
            goal,
            settings: search.clone(),
            landmarks: self.landmarks.clone(),
        };
        let is_current = |map: &EstimateMap| {
            let has_same_tables =
                of.landmarks.is_some() || map.grid.landmark_settings() == grid.landmark_settings();
            map.of == of && map.grid.version() == grid.version() && has_same_tables
        };
        if self.next_estimate.is_none()
            && self.throttle.is_due()
            && !self.estimate.as_ref().is_some_and(is_current)
        {
            let began = Instant::now();
            self.next_estimate = Some(EstimateMap::new(grid, of));
            self.throttle.note_run(began);
        }
        self.next_estimate
            .iter_mut()
            .for_each(|map| map.advance(slice));
        self.next_estimate
            .take_if(|map| map.is_finished())
            .map(|map| self.estimate = Some(map))
            .is_some()
    }
}

/// The regions of the start and of the goal.
fn sides(grid: &Grid, start: TilePos, goal: TilePos) -> Tints {
    let (mut tints, regions) = (Tints::over(grid), [start, goal].map(|pos| grid.region(pos)));
    for pos in grid.positions().filter(|&pos| grid.is_open(pos)) {
        let side = regions
            .iter()
            .position(|&region| region == grid.region(pos));
        side.into_iter()
            .for_each(|side| tints.set(pos, SIDES[side].to_u8_array()));
    }
    tints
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
