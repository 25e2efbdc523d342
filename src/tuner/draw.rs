//! What the open tab draws on the map in lines.

use bevy::prelude::*;

use super::{
    Tuner,
    explain::{FLASH, Journal},
    playback::{CHEAPEST, FOUND},
    session::{Session, Tab, Verdict},
};
use crate::{
    debug::{Canvas, Figures, Pen, Shape, colors::*},
    plugin::ActivePath,
    route::Validity,
};

pub(super) const START: Srgba = SKY;
pub(super) const GOAL: Srgba = YELLOW;
pub(super) const EXPECTED: Srgba = PINK;

pub(super) fn flash_color(validity: Validity) -> Srgba {
    match validity {
        Validity::Valid => SKY,
        Validity::Doubtful => YELLOW,
        Validity::Blocked(_) => PINK,
    }
}

pub(super) fn draw(
    (tuner, session, journal, time): (Res<Tuner>, Res<Session>, Res<Journal>, Res<Time<Real>>),
    figures: Figures,
    paths: Query<&ActivePath>,
    mut canvas: Canvas,
) {
    let Some(state) = session
        .grid
        .filter(|_| tuner.is_open)
        .and_then(|it| figures.grids.get(it).ok())
    else {
        return;
    };
    let pen = &mut canvas.pen(state);
    if let Some((began, paths)) = &journal.flash {
        let alpha = (2.0 - 2.0 * (time.elapsed() - *began).div_duration_f32(FLASH)).clamp(0.0, 1.0);
        // Those left alone are set aside, as many share a road with those that were not.
        for (path, validity) in paths {
            pen.path(
                path.tiles(),
                4.0 * f32::from(*validity == Validity::Valid),
                flash_color(*validity).with_alpha(alpha),
            );
        }
    }
    match session.tab {
        Tab::Units => session
            .unit
            .into_iter()
            .for_each(|unit| draw_unit(pen, unit, &figures, paths.get(unit).ok(), &journal)),
        Tab::WhyNot => draw_verdict(pen, &session),
        Tab::Probe => {
            let probe = session.playback.probes[0]
                .as_ref()
                .filter(|_| session.playback.shows_parents);
            for (probe, pos) in probe
                .into_iter()
                .flat_map(|probe| core::iter::repeat(probe).zip(pen.tiles_in_view()))
                .collect::<Vec<_>>()
            {
                probe
                    .searcher()
                    .parent_of(probe.grid(), pos)
                    .and_then(|parent| pen.pointer(pos, parent, Srgba::BLACK));
            }
        }
        Tab::Estimate => {
            session
                .landmarks
                .iter()
                .flatten()
                .for_each(|&pos| pen.mark(pos, Shape::Triangle, YELLOW));
            let highest = session.estimate.as_ref().and_then(|map| map.tally.highest);
            highest
                .iter()
                .filter(|it| it.0 > 1.0)
                .for_each(|&(_, pos)| pen.mark(pos, Shape::Cross, Srgba::WHITE));
        }
        _ => {}
    }
    if matches!(session.tab, Tab::WhyNot | Tab::Probe | Tab::Estimate) {
        session
            .start
            .iter()
            .filter(|_| session.tab != Tab::Estimate)
            .for_each(|&pos| pen.mark(pos, Shape::Ring, START));
        session
            .goal
            .iter()
            .for_each(|&pos| pen.mark(pos, Shape::Ring, GOAL));
    }
}

fn draw_unit(
    pen: &mut Pen,
    unit: Entity,
    figures: &Figures,
    active: Option<&ActivePath>,
    journal: &Journal,
) {
    active
        .iter()
        .for_each(|active| pen.path(active.remaining(), 0.0, FOUND));
    figures
        .point(unit)
        .iter()
        .for_each(|&point| pen.mark_at(point, Shape::Ring, 1.8, Srgba::WHITE));
    figures.draw_wait(pen, unit);
    let repaths = journal
        .units
        .get(&unit)
        .into_iter()
        .flat_map(|history| &history.repaths);
    repaths
        .filter_map(|repath| repath.cause.edit())
        .for_each(|edit| pen.mark(edit.0, Shape::Ring, YELLOW));
}

fn draw_verdict(pen: &mut Pen, session: &Session) {
    match &session.verdict {
        Some(Verdict::Alternative(Ok(both))) => {
            pen.path(&both.cheapest.tiles, 0.0, CHEAPEST);
            if session.via.is_some() {
                pen.path(&both.expected.tiles, 3.5, EXPECTED);
                both.costly_steps()
                    .for_each(|step| pen.mark(step.to, Shape::Square, ORANGE));
            }
        }
        Some(Verdict::NoPath(_, Some(breach))) => {
            pen.path(&breach.tiles, 0.0, FOUND);
            let thin_walls = breach.forbidden_steps.iter().map(|step| &step[1]);
            breach
                .walls
                .iter()
                .chain(thin_walls)
                .for_each(|&pos| pen.mark(pos, Shape::Cross, YELLOW));
        }
        _ => {}
    }
    session
        .via
        .iter()
        .for_each(|&pos| pen.mark(pos, Shape::Diamond, EXPECTED));
}
