//! Making a path serve again with a small search: round a break, or from beside it.
//! The result guarantees nothing.

use std::sync::Arc;

use bevy::platform::collections::HashMap;

use crate::{
    grid::{Cell, Cost, Grid, SearchDirection},
    route::{Hop, LocalFlood, Overrides, Path, PathQuery, PricedHops, QueryView, Splice},
    search::Guarantee,
};

/// A detour leaves the path this many steps before a break, so that it need not turn sharply.
const LEAD: usize = 6;
/// It may rejoin the path at any of so many tiles.
const REJOINS: usize = 64;
/// The most cells searched: beyond that, the hierarchy is quicker.
/// Once the path is in reach, the search goes on for three times as long.
const MOST_CELLS: u64 = 384;

#[derive(Default)]
pub(crate) struct Mender {
    flood: LocalFlood,
    /// The index in the path of each cell at which it may be rejoined.
    rejoins: HashMap<Cell, usize>,
}

impl Mender {
    /// `path` from the tile at index `from`, with a way round its step onto the tile at `broken`.
    pub fn go_round(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        path: &Path,
        [from, broken]: [usize; 2],
        work: &mut u64,
    ) -> Option<Path> {
        let (lattice, fork) = (
            &grid.costmap.lattice,
            broken.saturating_sub(LEAD + 1).max(from),
        );
        let lead = (from + 1..=fork)
            .map(|index| path.hop(lattice, index))
            .collect();
        self.join(grid, query, path, (lead, broken), work)
    }

    /// `path`, from the start of `query`, which is near its tile at index `near`.
    pub fn rejoin(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        (path, near): (&Path, usize),
        work: &mut u64,
    ) -> Option<Path> {
        self.join(grid, query, path, (Vec::new(), near), work)
    }

    /// The path that takes `hops`, and then joins `path` at the tile at index `first` or after it.
    fn join(
        &mut self,
        grid: &Grid,
        query: &PathQuery,
        path: &Path,
        (mut hops, first): (Vec<Hop>, usize),
        work: &mut u64,
    ) -> Option<Path> {
        let (lattice, overrides) = (
            &grid.costmap.lattice,
            Overrides::new(&grid.costmap, &query.rules),
        );
        let (view, start) = (
            QueryView::new(&grid.costmap, &overrides),
            grid.costmap.ground_at(query.from)?,
        );
        let last = path.steps().min(first + REJOINS);
        // The grid may have shrunk.
        lattice.can_store(path.data.bounds).then_some(())?;
        // Only what is beyond the last of these steps that is broken will do.
        let is_broken = |&index: &usize| path.hop(lattice, index).on(view).is_none();
        let first = (first + 1..=last).rfind(is_broken).unwrap_or(first);
        self.rejoins.clear();
        self.rejoins.extend(
            (first..=last).filter_map(|index| Some((lattice.cell(path.tiles()[index])?, index))),
        );

        let graph = PricedHops {
            view,
            direction: SearchDirection::Forward,
            price: |hop: Hop, _| Some(hop.cost),
        };
        let (mut closed, mut enough) = (0, u64::MAX);
        *work += 2 * self.flood.run(
            &graph,
            hops.last().map_or(start, |hop| hop.to),
            MOST_CELLS,
            |cell| {
                closed += 1;
                if enough == u64::MAX && self.rejoins.contains_key(&cell) {
                    enough = 4 * closed;
                }
                closed >= enough
            },
        );
        let ways = self.flood.costs().filter_map(|(cell, cost)| {
            let index = *self.rejoins.get(&cell)?;
            Some((
                Cost(cost) + (path.cost() - path.running_costs()[index]),
                index,
                cell,
            ))
        });
        let (_, index, cell) = ways.min()?;
        hops.extend(Hop::trace(view, &self.flood.pool, cell)?);
        let splice = Splice {
            start,
            hops: &hops,
            rejoin: Some(index),
            exact: hops.len(),
        };
        let (mut mended, _) = path.spliced(view, &query.goal, 0, splice);
        Arc::make_mut(&mut mended.data).guarantee = Guarantee::Nothing;
        Some(mended).filter(|path| query.max_cost.is_none_or(|limit| path.cost() <= limit))
    }
}
