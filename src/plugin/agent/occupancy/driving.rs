//! Running the traffic on each tick. Most units are in mid-step, and are not looked at.

use bevy::prelude::*;

use crate::{
    plugin::{
        ActivePath, Agent, Ancestor, FollowField, FollowPath, GridState, HoldBefore, LinkTaken,
        MapTraffic, Member, Mode, NavField, Occupancy, Occupant, Order, PathStatus, Paused,
        Presence, ReportTiles, RequestTable, Serial, Step, Stride, TickBudget, approach_effort,
        from_world, has_hold_to_report, in_order, is_held, world_affine,
    },
    route::FlowField,
    traffic::{BodyId, Control, GridKey, Host, Traffic, awaits_link, whereabouts},
};

pub(crate) type Holds<'w, 's> = Query<'w, 's, (&'static HoldBefore, &'static Occupant)>;

type NeedsBriefing = Or<(
    Changed<Agent>,
    Changed<PathStatus>,
    Changed<ActivePath>,
    Changed<FollowPath>,
    Added<HoldBefore>,
    Added<ReportTiles>,
    With<FollowField>,
)>;

/// Tells each body how it behaves and where it is going.
#[expect(clippy::too_many_arguments, reason = "a system's parameters")]
pub(crate) fn brief_occupants(
    time: Option<Res<Time>>,
    mut units: Populated<(Member, Option<&mut Stride>), NeedsBriefing>,
    ancestors: Query<Ancestor>,
    drawn: Query<(&Transform, Option<&ChildOf>)>,
    grids: Query<&GridState>,
    fields: Query<&FlowField, With<NavField>>,
    paused: Paused,
    mut occupancy: ResMut<Occupancy>,
) {
    let seconds = time.map_or(0.0, |time| time.delta_secs());
    for (mut unit, stride) in in_order(units.iter_mut(), |unit| unit.0.serial) {
        let state = unit.agent.grid.and_then(|grid| grids.get(grid).ok());
        let place = occupancy.place_of(unit.entity);
        let was_placed = unit.presence.place == place;
        if !was_placed {
            *unit.presence = Presence { place, ..default() };
        }
        let found = occupancy
            .find_mut(unit.entity)
            .zip(state.and_then(GridState::grid));
        let (Some(((map, id), grid)), Some(state)) = (found, state) else {
            continue;
        };
        let crowd = &mut map.traffic.crowd;
        let control = if paused.contains(unit.entity) {
            Control::Frozen
        } else {
            unit.control()
        };
        crowd.set_conduct(id, unit.occupant.conduct(control, unit.is_watched()));
        let field = match unit.agent.order {
            Order::Field(field) => fields.get(field).ok().filter(|_| !unit.agent.is_escaping),
            _ => None,
        };
        let has_new_route = match field {
            Some(_) if !crowd.paces.may_stand_within(id, seconds) => false,
            Some(field) => unit.pass_on_field(crowd, id, grid, field),
            None => unit.pass_on_path(&mut occupancy).unwrap_or(false),
        };

        // One that was loaded in mid-step cannot wait there for a path, as others take the tile behind it.
        let may_be_loaded = !was_placed && unit.journey.is_some() && unit.active.is_none();
        // A unit that is not drawn on its tile goes there first, or is put there if that is far.
        if let (Control::Walks { tempo, .. }, Some(mut stride)) = (control, stride)
            && (has_new_route || may_be_loaded || !stride.is_at_rest())
            && let Some((map, id)) = occupancy.find_mut(unit.entity)
            && map.traffic.crowd[id].motion.is_none()
            && let Ok((transform, parent)) = drawn.get(unit.entity)
            && let Some(mut frame) = state.frame(unit.agent.tile)
        {
            if let Some(parent) = parent {
                frame = frame.transformed(&from_world(world_affine(parent.parent(), &ancestors)));
            }
            let crowd = &mut map.traffic.crowd;
            let offset = frame.offset_of(transform.translation);
            let origin = offset.map_or(Vec2::ZERO, |drawn| drawn - whereabouts(crowd, id).1);
            match approach_effort(grid, unit.agent.tile, origin, tempo) {
                0.0 => stride.show(state, unit.occupant.grid, crowd, id),
                effort => crowd.approach(id, origin, effort),
            }
        }
    }
}

/// Moves the bodies, and copies what they did to their units.
pub(crate) fn move_occupants(
    time: Option<Res<Time>>,
    mut units: Populated<(Member, Option<&mut Stride>)>,
    mut grids: Query<(&GridState, &mut RequestTable)>,
    mut occupancy: ResMut<Occupancy>,
    (serials, holds, mode): (Query<&Serial>, Holds, Res<Mode>),
    mut tick: ResMut<TickBudget>,
    mut commands: Commands,
) {
    let Occupancy { maps, work, .. } = &mut *occupancy;
    let mut maps: Vec<_> = maps.iter_mut().collect();
    maps.sort_by_key(|(base, _)| serials.get(**base).ok());
    let first = tick.number as usize % maps.len().max(1);
    maps.rotate_left(first);
    if let Some(seconds) = time
        .map(|time| time.delta_secs())
        .filter(|&seconds| seconds > 0.0)
    {
        *work += tick.with_credit(|budget| {
            budget.share(&mut maps, |(_, map), share| {
                drive(map, &grids, &holds, |traffic, host| {
                    traffic.tick(seconds, host, share);
                    if *mode == Mode::Replayable {
                        traffic.finish_search(host, share);
                    }
                })
            })
        });
    }
    for (_, map) in maps {
        for id in map.traffic.crowd.take_touched() {
            let Ok((mut unit, stride)) = units.get_mut(map.unit(id)) else {
                continue;
            };
            let (entity, grid, crowd) = (unit.entity, unit.occupant.grid, &mut map.traffic.crowd);
            unit.take_steps(crowd, id, &mut grids);
            let awaits_link = awaits_link(crowd, id);
            if !awaits_link {
                for hop in core::mem::take(&mut crowd[id].log.links) {
                    let Step { from, to, .. } = Step::of(&crowd.lattice, hop);
                    commands.trigger(LinkTaken { entity, from, to });
                }
            }
            let is_irregular = awaits_link || crowd[id].strays();
            if (core::mem::take(&mut crowd[id].log.has_moved) || is_irregular)
                && let (Some(mut stride), Ok((state, _))) = (stride, grids.get(grid))
            {
                stride.show(state, grid, crowd, id);
            }
            // These can change with no word from the body.
            if is_irregular || has_hold_to_report(crowd, id) {
                crowd[id].log.has_moved = is_irregular;
                crowd.touch(id);
            }
            if let Some(stuck) = unit.take_hold(map, id) {
                commands.trigger(stuck);
            }
        }
    }
}

/// Lets `work` move the bodies of `map`, on their grids and within their holds.
pub(crate) fn drive<T>(
    map: &mut MapTraffic,
    grids: &Query<(&GridState, &mut RequestTable)>,
    holds: &Holds,
    work: impl FnOnce(&mut Traffic, Host) -> T,
) -> T {
    let MapTraffic { traffic, units } = map;
    let (lattice, state) = (traffic.crowd.lattice, |grid| Some(grids.get(grid).ok()?.0));
    let grid = |key: GridKey| state(Entity::from_bits(key.0))?.grid();
    let holds = |body: BodyId, hop| {
        let found = holds.get(units[body.index()]);
        found.is_ok_and(|(hold, occupant)| {
            is_held(Some(hold), occupant.grid, state, Step::of(&lattice, hop))
        })
    };
    work(
        traffic,
        Host {
            grid: &grid,
            holds: &holds,
        },
    )
}
