//! A path as straight legs.

use bevy::math::IVec2;

use crate::{
    grid::{Cell, Dir, Dirs, STEP, Steps},
    route::QueryView,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Leg {
    Walk(Run),
    /// A run whose tiles all cost the same.
    Uniform(Run),
    Link(Cell),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub dir: Dir,
    pub steps: u32,
}

impl Run {
    pub fn along(delta: IVec2) -> Self {
        Self {
            dir: Dir::towards(delta),
            steps: delta.abs().max_element() as u32,
        }
    }

    pub fn delta(self) -> IVec2 {
        self.dir.delta() * self.steps as i32
    }
}

impl Leg {
    pub fn steps(&self) -> usize {
        match self {
            Self::Walk(run) | Self::Uniform(run) => run.steps as usize,
            Self::Link(_) => 1,
        }
    }
}

fn diagonal_first(delta: IVec2) -> [Run; 2] {
    let diagonal = delta.signum() * delta.abs().min_element();
    [diagonal, delta - diagonal].map(Run::along)
}

/// The cheapest way to cover `delta` on uniform ground, in the order that breaks ties. Either run may
/// have no steps.
pub(crate) fn two_runs(steps: Steps, delta: IVec2) -> [Run; 2] {
    if steps.dirs != Dirs::EDGES
        && steps.dirs.has(Dir::towards(delta))
        && steps.diagonal <= 2 * STEP
    {
        let [diagonal, straight] = diagonal_first(delta);
        if steps.diagonal > STEP {
            [diagonal, straight]
        } else {
            [straight, diagonal]
        }
    } else {
        [delta.with_y(0), delta.with_x(0)].map(Run::along)
    }
}

/// What `runs` cost from `cell`, if they can be walked with no tile costing more than `costliest`.
#[inline]
pub(crate) fn cost_of(
    view: QueryView,
    mut cell: Cell,
    runs: impl IntoIterator<Item = Run>,
    costliest: u8,
) -> Option<u64> {
    let mut total = 0;
    for run in runs {
        let most = view.costmap.steps.length(run.dir) * u64::from(costliest);
        for _ in 0..run.steps {
            total += view.step(cell, run.dir).filter(|&cost| cost <= most)?;
            cell = view.costmap.lattice.step(cell, run.dir);
        }
    }
    Some(total)
}
