//! Copying an occupant's order to its body, and the body's steps back.

use bevy::{ecs::query::QueryData, prelude::*};

use crate::{
    grid::Cost,
    plugin::{
        ActivePath, Agent, FollowPath, GridState, HoldBefore, Journey, MapTraffic, Occupancy,
        Occupant, Order, PathStatus, Presence, Pursue, Registration, ReportTiles, RequestTable,
        Serial, Stuck,
    },
    traffic::{BodyId, Control, Crowd, Errand, Hold, Purpose},
};

/// A unit stands for this many seconds before its status says why, so that it does not flicker.
const MOMENT: f64 = 0.25;

/// An occupant's components, apart from its `Transform`.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Member {
    pub entity: Entity,
    pub serial: &'static Serial,
    pub occupant: &'static Occupant,
    pub agent: &'static mut Agent,
    pub presence: &'static mut Presence,
    pub active: Option<&'static mut ActivePath>,
    pub journey: Option<&'static Journey>,
    pub follow: Option<&'static FollowPath>,
    pursue: Option<&'static Pursue>,
    holds: Has<HoldBefore>,
    report: Option<&'static mut ReportTiles>,
}

impl MemberItem<'_, '_> {
    pub fn is_watched(&self) -> bool {
        self.holds || self.report.is_some()
    }

    pub fn control(&self) -> Control {
        match self.follow {
            _ if self.agent.is_paused => Control::Frozen,
            Some(&FollowPath { speed, tempo }) if speed > 0.0 => Control::Walks { speed, tempo },
            Some(_) => Control::Halted,
            None => Control::Manual,
        }
    }

    /// Gives the body the unit's path, or takes its route away if there is none. Returns whether
    /// the body got a new route.
    pub fn pass_on_path(&mut self, occupancy: &mut Occupancy) -> Option<bool> {
        let prey = self
            .pursue
            .and_then(|pursue| occupancy.body_beside(self.entity, pursue.target));
        let (map, id) = occupancy.find_mut(self.entity)?;
        let crowd = &mut map.traffic.crowd;
        self.presence.field_part = None;
        let tile = crowd.lattice.pos(crowd[id].cell);
        // The map may have shrunk under a path that is yet to be replaced.
        let fits = |active: &ActivePath| crowd.lattice.can_store(active.path.data.bounds);
        let active = self
            .active
            .as_mut()
            .filter(|active| active.tile() == tile && fits(active));
        let (Order::Path(request), Some(active), Some(journey)) =
            (&self.agent.order, active, self.journey)
        else {
            if core::mem::take(&mut self.presence.has_route) {
                crowd.dismiss(id);
            }
            return Some(false);
        };
        self.presence.has_route = true;
        let is_new = core::mem::take(&mut active.bypass_change_detection().is_new);
        if !is_new && active.is_at(&crowd[id].route.cursor) {
            crowd.bar_from(id, active.barred_from);
            return Some(false);
        }
        let purpose = if journey.has_arrived() {
            Purpose::Stay
        } else {
            Purpose::Travel
        };
        let aim = (journey.aim().and_then(|aim| crowd.lattice.cell(aim))).unwrap_or(crowd[id].cell);
        let limit = request.max_cost.filter(|_| purpose == Purpose::Travel);
        let errand = Errand {
            rules: request.rules.clone(),
            allowance: limit.map(|limit| limit - journey.spent()),
            prey,
            ..Errand::new(purpose, request.goal.clone(), aim)
        };
        crowd.assign(id, active.cursor(), errand);
        Some(true)
    }

    /// Takes in the steps that the body has begun, and any change to its route.
    pub fn take_steps(
        &mut self,
        crowd: &mut Crowd,
        id: BodyId,
        tables: &mut Query<(&GridState, &mut RequestTable)>,
    ) {
        let log = &mut crowd[id].log;
        let (walked, is_lost) = (
            core::mem::take(&mut log.walked),
            core::mem::take(&mut log.is_lost),
        );
        let left = core::mem::take(&mut log.left);
        if let Some(report) = &mut self.report {
            report
                .bypass_change_detection()
                .left
                .extend(left.into_iter().map(|cell| crowd.lattice.pos(cell)));
        }
        let (body, tile) = (&crowd[id], crowd.lattice.pos(crowd[id].cell));
        if tile != self.agent.tile || walked > Cost::ZERO {
            self.agent.note_steps(Some((tile, walked)));
        }
        if is_lost {
            self.agent.wants_search = true;
        }
        self.presence.is_staying = body.route.errand.purpose == Purpose::Stay;
        let (cursor, is_shown) = (
            &body.route.cursor,
            self.presence.has_route && self.presence.field_part.is_none(),
        );
        if let Some(active) = self
            .active
            .as_mut()
            .filter(|active| is_shown && (is_lost || !active.is_at(cursor)))
            && active.adopt(cursor)
            && let Some(Registration { grid, slot, .. }) = self.agent.registration
            && let Ok((state, mut table)) = tables.get_mut(grid)
            && let Some(grid) = state.grid()
            && let Order::Path(request) = &self.agent.order
        {
            table.list(slot, grid, request, active);
        }
    }

    /// Notes why the unit stands. Returns the event, if it has just become stuck.
    pub fn take_hold(&mut self, map: &MapTraffic, id: BodyId) -> Option<Stuck> {
        let (crowd, tile) = (&map.traffic.crowd, self.agent.tile);
        let body = &crowd[id];
        let is_in_a_refuge = body.motion.is_none() && body.is_pausing(crowd.clock);
        let passer = body
            .passer
            .filter(|&passer| is_in_a_refuge && crowd.get(passer).is_some());
        let hold = body
            .hold
            .or(passer.map(|passer| (Hold::Queuing(passer), crowd.clock - 2.0 * MOMENT)))
            .filter(|_| body.route.is_under_way() && !self.agent.is_paused);
        self.presence.stuck_at.take_if(|stuck_at| *stuck_at != tile);
        self.presence.hold = hold
            .filter(|&(_, since)| crowd.clock - since >= MOMENT)
            .map(|(hold, _)| match hold {
                Hold::Queuing(other) => PathStatus::Queuing {
                    behind: map.unit(other),
                },
                Hold::Blocked(other) => PathStatus::Blocked {
                    by: map.unit(other),
                },
                Hold::ShutIn(other) => PathStatus::ShutIn {
                    by: map.unit(other),
                },
            });
        let (Hold::Blocked(by) | Hold::ShutIn(by), since) = hold? else {
            return None;
        };
        let has_waited = crowd.clock - since >= 2.0 * f64::from(body.conduct.patience);
        let is_stuck = has_waited && !crowd.agenda.is_ready(id) && body.wanted_reroute.is_none();
        (is_stuck && self.presence.stuck_at.replace(tile).is_none()).then(|| Stuck {
            entity: self.entity,
            tile,
            by: map.unit(by),
        })
    }
}

/// Whether a body has stood too short a time for its unit to have been told all about it.
pub(crate) fn has_hold_to_report(crowd: &Crowd, id: BodyId) -> bool {
    let longest = MOMENT + 2.0 * f64::from(crowd[id].conduct.patience);
    crowd[id]
        .hold
        .is_some_and(|(_, since)| crowd.clock - since < longest)
}
