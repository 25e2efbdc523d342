//! Making a profile's grid from its base, a part at a time.

use bevy::math::UVec2;
use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{
        Cell, Change, Costmap, Dir, Grid, GridRevision, Lattice, Profile, Regions, SignedTilePos,
        Terrain, TileCost,
    },
    search::Budget,
};

/// The tiles of one part, which takes about the time of `PART_WORK` nodes at any stage.
const PART: usize = 1024;
const PART_WORK: u64 = 128;
/// Widening this many cells takes the time of one node.
const WIDENED_PER_NODE: u64 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Price,
    /// Giving each cell the costliest tile under a unit there. A footprint is a sum of two or three
    /// segments, so that is done a step along one segment at a time.
    Widen,
    Write,
    Refresh,
    Regions,
    Done,
}

pub(crate) struct Derivation {
    pub profile: Profile,
    /// The base as it began. It reads the base as that changes, and makes those edits good at the end.
    began: GridRevision,
    /// One less than each cell's byte, so that a wall is the greatest.
    costs: Vec<u8>,
    costmap: Costmap,
    regions: Regions,
    stage: Stage,
    /// The next part of that stage.
    part: usize,
}

impl Derivation {
    pub fn new(profile: Profile, base: &Grid) -> Self {
        let Costmap { lattice, steps, .. } = *base.costmap;
        let mut costmap = Costmap::new(lattice, steps);
        costmap.unit_size = profile.size();
        Self {
            profile,
            began: base.log.revision(),
            costs: vec![u8::MAX; lattice.len()],
            costmap,
            regions: Regions::unbuilt(&lattice),
            stage: Stage::Price,
            part: 0,
        }
    }

    /// False once `base` has been made anew.
    pub fn is_of(&self, base: &Grid) -> bool {
        base.log.since_revision(self.began).is_some()
    }

    pub fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    /// Spends from `budget`. It must be [of](Self::is_of) `base`.
    pub fn run(&mut self, base: &Grid, terrain: impl Fn(TilePos) -> Terrain, budget: &mut Budget) {
        let lattice = self.costmap.lattice;
        let segments: &[u8] = if self.costmap.steps.is_hex() {
            &[0, 3, 6]
        } else {
            &[0, 2]
        };
        let tile_parts = lattice.tile_count().div_ceil(PART);
        while !budget.is_spent() {
            let (parts, next) = match self.stage {
                Stage::Price => (tile_parts, Stage::Widen),
                Stage::Widen => (
                    segments.len() * usize::from(self.profile.size().get() - 1),
                    Stage::Write,
                ),
                Stage::Write => (tile_parts, Stage::Refresh),
                Stage::Refresh => (lattice.len().div_ceil(PART), Stage::Regions),
                Stage::Regions => (self.regions.build_steps(), Stage::Done),
                Stage::Done => return,
            };
            if self.part == parts {
                (self.stage, self.part) = (next, 0);
                continue;
            }
            let tiles = tiles_of(lattice, self.part);
            match self.stage {
                Stage::Price => tiles.for_each(|(pos, cell)| {
                    if let Some(there) = base.costmap.ground_at(pos) {
                        let own = self
                            .profile
                            .cost(terrain(pos), TileCost::from_byte(base.costmap.cost(there)));
                        self.costs[cell.index()] = own.to_byte().wrapping_sub(1);
                        self.costmap.ground.set(cell, true);
                        self.costmap
                            .ground
                            .set_sight(cell, self.profile.sight(base, pos, own));
                    }
                }),
                Stage::Widen => {
                    self.widen(Dir::new(segments[self.part % segments.len()]));
                    budget.spend(lattice.len() as u64 / WIDENED_PER_NODE);
                }
                Stage::Write => tiles.for_each(|(_, cell)| {
                    self.costmap
                        .write(cell, self.costs[cell.index()].wrapping_add(1))
                }),
                Stage::Refresh => {
                    let cells =
                        (self.part * PART..(self.part + 1) * PART).map(|index| Cell(index as u32));
                    cells
                        .filter(|&cell| lattice.storage.slot(cell).is_some())
                        .for_each(|cell| self.costmap.refresh(cell));
                }
                Stage::Regions | Stage::Done => self.regions.build(&self.costmap, self.part),
            }
            budget.spend(PART_WORK);
            self.part += 1;
        }
    }

    fn widen(&mut self, dir: Dir) {
        let (old, offset) = (
            self.costs.clone(),
            self.costmap
                .lattice
                .storage
                .step(Cell(0), dir)
                .0
                .cast_signed(),
        );
        let (here, there) = ((-offset).max(0) as usize, offset.max(0) as usize);
        self.costs[here..]
            .iter_mut()
            .zip(&old[there..])
            .for_each(|(cost, &near)| *cost = near.max(*cost));
        let lattice = &self.costmap.lattice;
        if lattice.has_seams() {
            for cell in lattice
                .storage
                .cells()
                .filter(|&cell| lattice.seams_at(cell).any())
            {
                self.costs[cell.index()] =
                    old[cell.index()].max(old[lattice.step(cell, dir).index()]);
            }
        }
    }

    /// The grid, once it [is done](Self::is_done). `changed` has the tiles whose kinds have changed meanwhile.
    pub fn finish(
        self,
        base: &Grid,
        terrain: impl Fn(TilePos) -> Terrain,
        changed: impl IntoIterator<Item = TilePos>,
    ) -> Grid {
        let mut grid = Grid::from_parts(base.topology(), self.costmap, self.regions);
        let edited = base
            .log
            .since_revision(self.began)
            .into_iter()
            .flatten()
            .flat_map(Change::tiles);
        let edits = self
            .profile
            .finishing_edits(&grid, base, terrain, edited.chain(changed));
        grid.edit_on(base.costmap.lattice, &edits)
            .expect("the passages are a grid's, and no price is 0");
        grid.derived_from = Some(base.log.revision());
        grid.set_landmark_settings(base.landmark_settings());
        grid
    }
}

fn tiles_of(lattice: Lattice, part: usize) -> impl Iterator<Item = (TilePos, Cell)> {
    (part * PART..lattice.tile_count().min((part + 1) * PART)).map(move |index| {
        let local = UVec2::new(index as u32 % lattice.size.x, index as u32 / lattice.size.x);
        let pos = TilePos::from_signed(lattice.area().min + local.as_ivec2());
        (pos, lattice.cell_at(lattice.coords_of(pos)))
    })
}
