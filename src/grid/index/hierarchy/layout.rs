//! Cutting the storage into clusters, in its own coordinates. Neighbours share their border cells, so
//! every step that crosses no seam lies within some cluster.

use core::ops::Range;

use bevy::math::IVec2;

use crate::grid::{Dir, Dirs, Storage};

/// The steps across a cluster.
pub(crate) const CLUSTER_SIDE: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClusterId(pub u32);

impl ClusterId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A sheared map has another range of clusters in each row.
#[derive(Clone, Debug)]
struct ClusterRow {
    columns: Range<i32>,
    first: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct ClusterLayout {
    rows: Vec<ClusterRow>,
    /// The least coordinates in each cluster.
    corners: Vec<IVec2>,
}

impl ClusterLayout {
    pub fn new(storage: &Storage) -> Self {
        let last_line = storage.extent().y - 1;
        let span = |from: i32, to: i32| {
            let (a, b) = (storage.line(from), storage.line(to.min(last_line)));
            (a.start.min(b.start), a.end.max(b.end) - 1)
        };
        let column = |a: i32| a.div_euclid(CLUSTER_SIDE);
        let (least, greatest) = span(0, last_line);
        let (first, last) = (column(least), column(greatest - 1).max(column(least)));
        let (mut rows, mut corners) = (Vec::new(), Vec::new());
        for b in (0..last_line.max(1)).step_by(CLUSTER_SIDE as usize) {
            let (low, high) = span(b, b + CLUSTER_SIDE);
            let columns = column(low - 1).max(first)..column(high).min(last) + 1;
            rows.push(ClusterRow {
                columns: columns.clone(),
                first: corners.len() as u32,
            });
            corners.extend(columns.map(|i| IVec2::new(i * CLUSTER_SIDE, b)));
        }
        Self { rows, corners }
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ClusterId> + ExactSizeIterator + use<> {
        (0..self.corners.len() as u32).map(ClusterId)
    }

    /// The clusters of each row.
    pub fn rows(
        &self,
    ) -> impl DoubleEndedIterator<Item = impl DoubleEndedIterator<Item = ClusterId> + Clone> + Clone
    {
        self.rows
            .iter()
            .map(|row| (row.first..row.first + row.columns.len() as u32).map(ClusterId))
    }

    pub fn corner(&self, id: ClusterId) -> IVec2 {
        self.corners[id.index()]
    }

    /// The cluster that the cell at `coords` shares with its neighbour in the diagonal `dir`.
    #[inline(always)]
    pub fn towards(&self, coords: IVec2, dir: Dir) -> Option<ClusterId> {
        let place = (coords + dir.delta().min(IVec2::ZERO)) >> CLUSTER_SIDE.ilog2();
        let row = self
            .rows
            .get(place.y as usize)
            .filter(|row| row.columns.contains(&place.x))?;
        Some(ClusterId(row.first + (place.x - row.columns.start) as u32))
    }

    /// The one to four clusters that hold the cell at `coords`, each with the way [towards](Self::towards) it.
    #[inline(always)]
    pub fn holding(&self, coords: IVec2) -> Holding<'_> {
        let (a, b) = (coords.x % CLUSTER_SIDE == 0, coords.y % CLUSTER_SIDE == 0);
        let ways = [(1, true), (3, a), (5, a && b), (7, b)];
        let dirs = ways.iter().fold(Dirs::NONE, |dirs, &(dir, holds)| {
            dirs | Dirs::of(Dir::new(dir)).only_if(holds)
        });
        Holding {
            layout: self,
            coords,
            dirs,
        }
    }
}

pub(crate) struct Holding<'a> {
    layout: &'a ClusterLayout,
    coords: IVec2,
    dirs: Dirs,
}

impl Holding<'_> {
    /// Leaves out the cluster that lies in `dir`.
    #[inline(always)]
    pub fn except(self, dir: Option<Dir>) -> Self {
        Self {
            dirs: self.dirs & !dir.map_or(Dirs::NONE, Dirs::of),
            ..self
        }
    }
}

impl Iterator for Holding<'_> {
    type Item = (Dir, ClusterId);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let dir = self.dirs.next()?;
            if let Some(id) = self.layout.towards(self.coords, dir) {
                return Some((dir, id));
            }
        }
    }
}
