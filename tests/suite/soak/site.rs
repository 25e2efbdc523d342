//! One map of the colony, with whatever comes and goes on it, and what its grids should hold.

use std::collections::BTreeMap;

use crate::support::{random::*, *};

const MOST_PASSAGES: usize = 12;

/// A grid entity: the map's own, or a profile of it.
pub struct View {
    pub entity: Entity,
    unit_size: u8,
    /// What it should have held at each version since the colony last settled.
    pub versions: BTreeMap<u64, Model>,
    /// Whether its settings have ever given up the cheapest path.
    pub was_weighted: bool,
}

impl View {
    fn new(entity: Entity, unit_size: u8) -> Self {
        Self {
            entity,
            unit_size,
            versions: default(),
            was_weighted: false,
        }
    }

    pub fn now(&self) -> &Model {
        self.versions.last_key_value().unwrap().1
    }
}

struct Layer {
    entity: Entity,
    covers: BTreeMap<TilePos, (Entity, TileCost)>,
}

pub struct Site {
    pub map: Entity,
    /// The lower tilemap, and the passages.
    pub floor: Model,
    /// The map's own grid first.
    pub views: Vec<View>,
    ground: Ground,
    tiles: Vec<Entity>,
    layer: Option<Layer>,
    /// Each under the edit that undoes it.
    passages: Vec<(Edit, Entity)>,
    is_edited: bool,
}

impl Site {
    pub fn new(game: &mut Game, rng: &mut Rng, size: TilemapSize, topology: Topology) -> Self {
        let mut ground = Ground::new(rng);
        ground.has_passages = true;
        let floor = Model::from_fn(size, topology, |_| ground.cost(rng));
        let map = game.spawn((size, topology.map_type, NavGrid::new(topology.movement)));
        let tile = |pos| game.spawn((pos, TilemapId(map), floor.cost(pos), ChildOf(map)));
        let site = Self {
            tiles: floor.positions().map(tile).collect(),
            views: vec![View::new(map, 1)],
            layer: None,
            passages: Vec::new(),
            is_edited: true,
            map,
            floor,
            ground,
        };
        site.change_memory(game, rng);
        site
    }

    pub fn despawn(mut self, game: &mut Game) {
        self.trim_passages(game, 0);
        let layer = self.layer.iter().map(|layer| layer.entity);
        for entity in self.views.iter().map(|view| view.entity).chain(layer) {
            game.entity(entity).despawn();
        }
    }

    /// Changes a tile, or now and then many tiles or some passages.
    pub fn edit(&mut self, game: &mut Game, rng: &mut Rng) {
        self.is_edited = true;
        if !one_in(rng, 8) {
            let pos = tile(rng, &self.floor);
            let cost = match self.ground.cost(rng) {
                cost if cost != self.floor.cost(pos) => cost,
                _ if self.floor.is_open(pos) && one_in(rng, 4) => WALL,
                cost => TileCost::new(cost.get().unwrap_or(0) % 3 + 1),
            };
            return self.set(game, rng, pos, cost);
        }
        for edit in self.ground.edits(rng, &self.floor) {
            let (undo, passage) = match edit {
                Edit::Cost(pos, cost) => {
                    self.set(game, rng, pos, cost);
                    continue;
                }
                Edit::Link(link) => (
                    Edit::Unlink(link.from, link.to),
                    Some(Passage::OneWayLink(link)),
                ),
                Edit::Forbid(a, b) => (Edit::Allow(a, b), Some(Passage::ForbiddenStep(a, b))),
                undo => (undo, None),
            };
            self.floor.apply(edit);
            for (_, old) in self.passages.extract_if(.., |old| old.0 == undo) {
                game.entity(old).despawn();
            }
            let spawn = |kind| (undo, game.spawn(NavPassage::new(self.map, kind)));
            self.passages.extend(passage.map(spawn));
        }
        self.trim_passages(game, MOST_PASSAGES);
    }

    fn set(&mut self, game: &mut Game, rng: &mut Rng, pos: TilePos, cost: TileCost) {
        if let Some(Layer { entity, covers }) = &mut self.layer {
            if let Some((cover, _)) = covers.remove(&pos) {
                game.entity(cover).despawn();
            }
            if one_in(rng, 4) {
                let cover = game.spawn((pos, TilemapId(*entity), cost, ChildOf(*entity)));
                covers.insert(pos, (cover, cost));
                return;
            }
        }
        game.entity(self.tiles[pos.to_index(&self.floor.size)])
            .insert(cost);
        self.floor.apply(Edit::Cost(pos, cost));
    }

    fn trim_passages(&mut self, game: &mut Game, kept: usize) {
        let surplus = self.passages.len().saturating_sub(kept);
        for (undo, entity) in self.passages.drain(..surplus) {
            self.floor.apply(undo);
            game.entity(entity).despawn();
        }
    }

    pub fn toggle_layer(&mut self, game: &mut Game) {
        self.is_edited = true;
        match self.layer.take() {
            Some(layer) => game.entity(layer.entity).despawn(),
            None => {
                self.layer = Some(Layer {
                    entity: game.spawn((self.floor.size, NavLayer::new(self.map))),
                    covers: default(),
                });
            }
        }
    }

    pub fn toggle_profile(&mut self, game: &mut Game, rng: &mut Rng) {
        if self.views.len() > 1 {
            return game.entity(self.views.remove(1).entity).despawn();
        }
        let size = rng.u8(1..=2);
        let profile = Profile::default().with_size(UnitSize::new(size).unwrap());
        let entity = game.spawn(NavProfile::new(self.map, profile));
        self.views.push(View::new(entity, size));
        self.is_edited = true;
    }

    pub fn change_movement(&mut self, game: &mut Game, rng: &mut Rng) {
        // A forbidden step may be no step at all under the new rule.
        self.trim_passages(game, 0);
        let movement = topology(rng.u64(..1000)).movement;
        game.change(self.map, |nav: &mut NavGrid| nav.movement = movement);
        (self.floor.topology.movement, self.is_edited) = (movement, true);
    }

    pub fn change_memory(&self, game: &mut Game, rng: &mut Rng) {
        game.change(self.map, |nav: &mut NavGrid| {
            nav.landmarks = landmarks(rng);
            nav.cache.max_bytes = pick(rng, &[0, 4000, 20_000]);
        });
    }

    /// Notes what each grid should hold after a tick, and checks that it does.
    pub fn note_versions(&mut self, game: &Game) {
        if !std::mem::take(&mut self.is_edited) {
            return;
        }
        let mut plain = self.floor.clone();
        for (&pos, &(_, cost)) in self.layer.iter().flat_map(|layer| &layer.covers) {
            plain.apply(Edit::Cost(pos, cost));
        }
        for view in &mut self.views {
            let model = match view.unit_size {
                1 => plain.clone(),
                size => plain.seen_by(size, |pos| plain.cost(pos)),
            };
            let grid = game.get::<GridState>(view.entity).unwrap().grid().unwrap();
            assert!((model.positions()).all(|pos| grid.cost(pos) == Some(model.cost(pos))));
            assert_eq!(grid.links().count(), model.links.len());
            assert_eq!(grid.forbidden_steps().count(), model.forbidden.len());
            view.versions.insert(grid.version().get(), model);
        }
    }
}
