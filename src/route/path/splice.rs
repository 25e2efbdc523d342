//! Giving a path another beginning.

use std::sync::Arc;

use crate::{
    grid::{Cell, Cost, Dir, Lattice},
    route::{
        Ending, Goal, Hop, Path, PathBuilder, PathData, PathInfo, QueryView, Smoothing, Waypoint,
    },
    search::Guarantee,
};

/// Another way from a cell onto a path, or to a new end.
#[derive(Clone, Copy)]
pub(crate) struct Splice<'a> {
    pub start: Cell,
    pub hops: &'a [Hop],
    /// The index of the path's tile that they lead to. With none, the path ends where they do.
    pub rejoin: Option<usize>,
    /// On a smoothed path, how many of the hops must not be straightened.
    pub exact: usize,
}

impl Path {
    /// The step or link onto the tile at `index`.
    #[inline]
    pub(crate) fn hop(&self, lattice: &Lattice, index: usize) -> Hop {
        let (from, to, running) = (
            self.tiles()[index - 1],
            self.tiles()[index],
            self.running_costs(),
        );
        let [from, to] = [from, to].map(|pos| lattice.coords_of(pos));
        Hop {
            from: lattice.cell_at(from),
            to: lattice.cell_at(to),
            dir: (!self.is_link(index)).then(|| Dir::towards(lattice.shortest(to - from))),
            cost: running[index].0 - running[index - 1].0,
        }
    }

    /// The path for `goal` with `splice` in place of its part from the tile at index `from`, and how
    /// many steps at their ends the two share. It keeps its guarantee if it costs no more.
    pub(crate) fn spliced(
        &self,
        view: QueryView,
        goal: &Goal,
        from: usize,
        splice: Splice,
    ) -> (Self, usize) {
        let lattice = &view.costmap.lattice;
        let is_smoothed = !self.waypoints().is_empty();
        let exact = if is_smoothed {
            splice.exact
        } else {
            usize::MAX
        };
        let (exact, loose) = splice.hops.split_at(exact.min(splice.hops.len()));
        let mut data = PathData::at(lattice.pos(splice.start));
        data.extend(lattice, exact, is_smoothed);

        let mut shared_from = splice.rejoin.unwrap_or(self.steps());
        if is_smoothed {
            // A line cannot be joined in its middle, so it is drawn again from where the hops end.
            let rejoin = shared_from;
            shared_from =
                self.waypoints()[self.waypoints().partition_point(|it| it.index < rejoin)].index;
            let line = (rejoin + 1..=shared_from).map(|index| self.hop(lattice, index));
            let visits = loose.iter().copied().chain(line).map(|hop| hop.visit(0));
            let mut builder = PathBuilder::default();
            builder.follow(
                view.costmap,
                exact.last().map_or(splice.start, |hop| hop.to),
                visits,
            );
            let (smoothing, guarantee, version) =
                (Smoothing::Lines, Guarantee::Nothing, self.version);
            data.append(
                &builder.finish(
                    view,
                    PathInfo {
                        goal,
                        smoothing,
                        guarantee,
                        version,
                    },
                ),
                0,
            );
        }
        data.append(self, shared_from);

        let (end, cost) = (
            data.tiles[data.tiles.len() - 1],
            data.running[data.tiles.len() - 1],
        );
        let is_as_cheap = cost <= self.cost() - self.running_costs()[from] && end == self.end();
        data.guarantee = if is_as_cheap {
            self.guarantee()
        } else {
            Guarantee::Nothing
        };
        data.bounds = PathData::bounds_of(data.tiles.iter().copied());
        data.ending = match goal {
            Goal::AnyOf(_) if end != self.end() => Ending::of(goal, end),
            _ => self.data.ending,
        };
        let path = Self {
            data: Arc::new(data),
            version: self.version,
        };
        (path, self.steps() - shared_from)
    }
}

impl PathData {
    /// Adds `hops`, each as a line of its own if the path is smoothed.
    fn extend(&mut self, lattice: &Lattice, hops: &[Hop], is_smoothed: bool) {
        for hop in hops {
            self.links
                .extend(hop.dir.is_none().then_some(self.tiles.len()));
            self.running
                .push(self.running[self.tiles.len() - 1] + Cost(hop.cost));
            self.tiles.push(lattice.pos(hop.to));
        }
        if is_smoothed {
            let steps = self.tiles.iter().zip(&self.running).enumerate();
            self.waypoints = steps
                .map(|(index, (&tile, &cost))| Waypoint { index, tile, cost })
                .collect();
        }
    }

    /// Adds all of `other` after its tile at `from`, which is this path's end.
    fn append(&mut self, other: &Path, from: usize) {
        let last = self.tiles.len() - 1;
        let (so_far, before) = (self.running[last], other.running_costs()[from]);
        self.tiles.extend(&other.tiles()[from + 1..]);
        (self.running).extend(
            other.running_costs()[from + 1..]
                .iter()
                .map(|&cost| so_far + (cost - before)),
        );
        let links = other.data.links.iter().filter(|&&index| index > from);
        self.links.extend(links.map(|index| index - from + last));

        let mut waypoints = other.waypoints().iter().skip_while(|it| it.index < from);
        if let Some((&end, first)) = self.waypoints.last().zip(waypoints.next()) {
            self.waypoints.extend(waypoints.map(|it| Waypoint {
                index: it.index - from + last,
                tile: it.tile,
                cost: end.cost + (it.cost - first.cost),
            }));
        }
    }
}
