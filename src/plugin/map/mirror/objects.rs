//! Costs on entities that are not tiles, such as an editor's doors.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    grid::{SignedTilePos, TileCost, positions_in},
    plugin::{CostArea, Descent, Layout, Outside, Placement, Stacks, Tilemaps},
};

/// An object is taken to be no more than this many tiles across.
const WIDEST: f32 = 1024.0;

pub(crate) type Objects<'w, 's> = Query<
    'w,
    's,
    (Entity, Option<&'static CostArea>),
    (With<TileCost>, With<Transform>, Without<TilePos>),
>;

/// An object as it was last seen.
#[derive(Clone, Copy, PartialEq)]
struct Seen {
    descent: Descent,
    area: Option<Rect>,
    /// In the space of its root.
    lattice: Placement,
}

impl Seen {
    /// The positions whose centres it covers, or else the one under its middle.
    fn positions(&self) -> Vec<TilePos> {
        let (frame, pitch) = (self.lattice.own_frame(), Vec2::from(self.lattice.pitch));
        let area = self
            .area
            .unwrap_or(Rect::from_center_size(Vec2::ZERO, pitch.abs()));
        let in_root = |point: Vec2| self.descent.to_root.transform_point3(point.extend(0.0));
        let Some(middle) = self
            .lattice
            .spot_beneath(in_root(area.center()))
            .filter(|_| area.min.cmple(area.max).all())
        else {
            return Vec::new();
        };
        let on_lattice = |point| frame.offset_of(in_root(point)).unwrap_or_default();
        let (centre, half) = (on_lattice(area.center()), area.half_size());
        let axes = Mat2::from_cols(
            on_lattice(area.center() + half.with_y(0.0)) - centre,
            on_lattice(area.center() + half.with_x(0.0)) - centre,
        );
        let reach = (axes.abs() * Vec2::ONE).min(Vec2::splat(WIDEST / 2.0));
        let near = IRect {
            min: (centre - reach).floor().as_ivec2(),
            max: (centre + reach).ceil().as_ivec2(),
        };
        // A centre on its very edge counts on one side only.
        let is_covered = |coords: &IVec2| {
            (axes.inverse() * (coords.as_vec2() - centre - 0.001))
                .abs()
                .cmplt(Vec2::ONE)
                .all()
        };
        let covered: Vec<_> = positions_in(near)
            .map(TilePos::signed)
            .filter(is_covered)
            .map(|coords| self.lattice.position(coords))
            .collect();
        if covered.is_empty() {
            vec![middle.tile(Vec2::ZERO)]
        } else {
            covered
        }
    }
}

#[derive(Default)]
pub(crate) struct KnownObjects {
    placed: EntityHashMap<(Seen, Vec<TilePos>)>,
    /// Those and the others whose cost has a meaning.
    pub understood: EntityHashSet,
}

impl KnownObjects {
    /// Puts each object on its cells. `is_layer` tells an entity whose cost is for the tilemaps beneath it.
    pub fn place(
        &mut self,
        objects: &Objects,
        is_layer: impl Fn(Entity) -> bool,
        tilemaps: &Tilemaps,
        layouts: &EntityHashMap<Layout>,
        stacks: &mut Stacks,
    ) {
        self.understood.clear();
        let (mut lattices, mut seen) = (EntityHashMap::new(), EntityHashMap::new());
        for (entity, area) in objects.iter().filter(|object| !is_layer(object.0)) {
            let descent = tilemaps.descent(entity);
            self.understood
                .extend((descent != Err(Outside::NoGridAbove)).then_some(entity));
            let Ok(descent) = descent else { continue };
            let find = || {
                layouts
                    .get(&descent.grid)?
                    .lattices()
                    .find(|it| it.0 == descent.root)
                    .map(|it| it.1)
            };
            if let Some(lattice) = *lattices.entry(descent.root).or_insert_with(find) {
                seen.insert(
                    entity,
                    Seen {
                        descent,
                        area: area.map(|it| it.0),
                        lattice,
                    },
                );
            }
        }
        for (entity, (old, positions)) in self
            .placed
            .extract_if(|entity, (old, _)| seen.get(entity) != Some(old))
        {
            let Some(on_grid) = stacks.grids.get_mut(&old.descent.grid) else {
                continue;
            };
            for &pos in &positions {
                let mut here = on_grid.objects.remove(&pos).unwrap_or_default();
                here.retain(|object| object.0 != entity);
                on_grid
                    .objects
                    .extend((!here.is_empty()).then_some((pos, here)));
            }
            on_grid.stale.cells.extend(positions);
        }
        for (entity, new) in seen {
            self.placed.entry(entity).or_insert_with(|| {
                let (on_grid, positions) = (
                    stacks.grids.entry(new.descent.grid).or_default(),
                    new.positions(),
                );
                positions.iter().for_each(|&pos| {
                    on_grid
                        .objects
                        .entry(pos)
                        .or_default()
                        .push((entity, new.descent.facts))
                });
                on_grid.stale.cells.extend(&positions);
                (new, positions)
            });
        }
    }
}
