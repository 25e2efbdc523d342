//! Calling the search directly, with no cache.

use bevy_ecs_tilemap::tiles::TilePos;
use bevy_tilepath::{map_file::TextMap, prelude::*, route::PathResult};

use crate::{Options, Solver};

pub struct Direct {
    /// The grid that is searched.
    grid: Grid,
    /// For a large unit, its profile and the map's own grid.
    source: Option<(Profile, Grid)>,
    edits: Vec<(TilePos, TileCost)>,
    searcher: Searcher,
    settings: SearchSettings,
}

impl Direct {
    pub fn new(map: &TextMap, options: &Options) -> Self {
        let mut grid = map.to_grid(options.movement());
        let source = options.profile().map(|profile| {
            let derived = profile.derive(&grid, |_| Terrain::default());
            (profile, std::mem::replace(&mut grid, derived))
        });
        grid.set_landmark_settings(options.landmarks());
        grid.finish_landmarks();
        if options.settings().algorithm == Algorithm::Hierarchical {
            grid.finish_hierarchy();
        }
        let mut searcher = Searcher::default();
        searcher.reserve(&grid);
        Self {
            grid,
            source,
            edits: Vec::new(),
            searcher,
            settings: options.settings(),
        }
    }
}

impl Solver for Direct {
    fn set(&mut self, pos: TilePos, cost: TileCost) {
        self.edits.push((pos, cost));
    }

    fn find(&mut self, from: TilePos, to: TilePos) -> (PathResult, u64) {
        self.flush();
        let query = PathQuery::new(from, to).with_settings(self.settings.clone());
        let result = self.searcher.answer(&self.grid, &query);
        let expanded = self.searcher.counters().expanded;
        // Landmark repairs get as much work as the searching that they speed up, as in the plugin.
        self.grid.maintain(expanded);
        (result, expanded)
    }

    fn flush(&mut self) {
        if self.edits.is_empty() {
            return;
        }
        let edits = self.edits.drain(..);
        let outcome = match &mut self.source {
            None => self.grid.edit(edits),
            Some((profile, base)) => base.edit(edits).and_then(|changes| {
                let changed = changes.iter().map(|change| change.pos);
                profile.update(&mut self.grid, base, |_| Terrain::default(), changed)
            }),
        };
        outcome.expect("the scenario's edits were checked as it was read");
    }
}
