//! Keeping bodies apart within their steps: on crossing diagonals, and on smoothed paths.

use bevy::math::{IVec2, Vec2};

use crate::{
    grid::{Cell, Footprint},
    route::Hop,
    traffic::{BodyId, Crowd, Motion},
};

/// Two bodies on the lines between cell centres are never nearer than this.
const LEAST_GAP: f32 = 0.54;
/// Bodies further apart than this cannot stray into each other.
const WIDEST_GAP: f32 = 2.0;
/// Those within that gap hold a cell within this many.
const SCANNED: i32 = 3;

/// The other two corners of the square that a diagonal step crosses.
pub(crate) fn corners(footprint: &Footprint, hop: Hop) -> Option<[Cell; 2]> {
    let dir = hop
        .dir
        .filter(|dir| dir.is_diagonal() && !footprint.steps.is_hex())?;
    Some([1, -1].map(|turn| footprint.lattice.step(hop.from, dir.turned(turn))))
}

/// The body that is on the other diagonal of `hop`. The two would meet with no cell in common.
pub(crate) fn crossing(crowd: &Crowd, id: BodyId, hop: Hop) -> Option<BodyId> {
    let [a, b] = corners(&crowd[id].footprint, hop)?;
    let crosses = |&other: &BodyId| {
        let ends = crowd[other]
            .motion
            .as_ref()
            .map(|motion| [motion.hop.from, motion.hop.to]);
        ends == Some([a, b]) || ends == Some([b, a])
    };
    crowd.holders.at(a).find(crosses)
}

/// The cell that a body is seen at, and where it is from the centre of that.
///
/// On a smoothed path it strays from the line between cell centres by at most half of the room
/// that it has, `(gap - LEAST_GAP) / 2`, so the nearest other may do the same.
pub(crate) fn whereabouts(crowd: &Crowd, id: BodyId) -> (Cell, Vec2) {
    let body = &crowd[id];
    let stray = match &body.motion {
        Some(motion) => motion
            .start_offset
            .lerp(body.offset, crowd.paces.progress(id)),
        None => body.offset,
    };
    let (cell, on_line) = on_line(crowd, id);
    if stray == Vec2::ZERO {
        return (cell, on_line);
    }
    let (here, steps) = (centre(crowd, id, cell), body.footprint.steps);
    let middle = crowd.lattice.coords(cell) + here.round().as_ivec2();
    let near =
        (-SCANNED..=SCANNED).flat_map(|b| (-SCANNED..=SCANNED).map(move |a| IVec2::new(a, b)));
    let gap = (near.map(|offset| crowd.lattice.cell_at(middle + offset)))
        .flat_map(|cell| crowd.holders.at(cell))
        .filter(|&other| other != id)
        .map(|other| steps.length_of(centre(crowd, other, cell) - here))
        .fold(WIDEST_GAP, f32::min);
    let room = (gap - LEAST_GAP).max(0.0) / 2.0;
    (
        cell,
        on_line + stray * (room / steps.length_of(stray)).min(1.0),
    )
}

/// Whether a body has begun a link whose far end is not yet clear.
pub(crate) fn awaits_link(crowd: &Crowd, id: BodyId) -> bool {
    let is_link = |Motion { hop, .. }| hop.dir.is_none() && hop.from != hop.to;
    crowd[id].motion.is_some_and(is_link) && crowd.paces.progress(id) == 0.0
}

/// As [`whereabouts`], if the body did not stray.
fn on_line(crowd: &Crowd, id: BodyId) -> (Cell, Vec2) {
    match crowd[id].motion {
        Some(motion) if awaits_link(crowd, id) => (motion.hop.from, Vec2::ZERO),
        Some(motion) => (
            motion.hop.to,
            motion.origin * (1.0 - crowd.paces.progress(id)),
        ),
        None => (crowd[id].cell, Vec2::ZERO),
    }
}

/// Where a body's middle is, from the centre of `origin`.
fn centre(crowd: &Crowd, id: BodyId, origin: Cell) -> Vec2 {
    let (
        Footprint {
            lattice,
            steps,
            size,
        },
        (cell, offset),
    ) = (&crowd[id].footprint, on_line(crowd, id));
    lattice.delta(origin, cell).as_vec2() + size.centre(*steps) + offset
}
