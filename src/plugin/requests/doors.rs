//! Waiting for a door that keeps reopening. Two that shut in turn would otherwise turn a unit round for ever.

use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Cost, around},
    plugin::{ActivePath, Lane, ServiceContext, Slot},
    route::{Validity, check_steps},
};

/// A unit waits for a tile that has shut on it again this often, when it had walked and got no nearer.
const MOST_RETURNS: u8 = 2;
/// It waits for this many of the longest times between those.
const PATIENCE: u64 = 2;
/// It remembers this many tiles.
const MOST_DOORS: usize = 8;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Door {
    tile: TilePos,
    /// The tick on which it last shut, and what the unit had spent by then.
    last_shut: (u64, Cost),
    /// The fewest steps from it that the unit has been when it shut.
    nearest: usize,
    longest_cycle: u64,
    returns: u8,
}

/// The tiles that have broken a unit's paths to one goal, the latest last.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Doors(Vec<Door>);

impl Doors {
    /// Takes note that the step onto the tile at `index` of `active` has broken on `tick`. If the unit should
    /// keep to its path, returns the tick until which it waits for that step.
    pub fn shut(
        &mut self,
        active: &ActivePath,
        index: usize,
        spent: Cost,
        tick: u64,
    ) -> Option<u64> {
        let (tile, steps) = (active.path.tiles()[index], index - active.index);
        let known = self.0.iter().position(|door| door.tile == tile);
        let old = known.map(|index| self.0.remove(index));
        let mut door = Door {
            tile,
            last_shut: (tick, spent),
            nearest: steps,
            longest_cycle: 0,
            returns: 0,
        };
        if let Some(old) = old {
            let is_return = spent > old.last_shut.1 && steps >= old.nearest;
            door.nearest = steps.min(old.nearest);
            door.longest_cycle = old.longest_cycle.max(tick - old.last_shut.0);
            door.returns = old.returns.saturating_add(is_return.into());
        } else if self.0.len() == MOST_DOORS {
            self.0.remove(0);
        }
        let until = (door.returns >= MOST_RETURNS).then_some(tick + PATIENCE * door.longest_cycle);
        self.0.push(door);
        until
    }
}

impl ServiceContext<'_, '_, '_> {
    /// Queues the units whose doors have opened, and those that have waited long enough.
    pub fn end_door_waits(&mut self) {
        for (slot, until) in self.table.at_doors() {
            if (self.table.tick >= until || self.is_still_shut(slot) != Some(true))
                && let Some(priority) = self.table.get(slot).map(|unit| unit.priority)
            {
                self.table.enqueue(slot, Lane::urgent(priority));
            }
        }
    }

    fn is_still_shut(&self, slot: Slot) -> Option<bool> {
        let unit = self.units.units.get(self.table.get(slot)?.entity).ok()?;
        let (grid, active) = (self.state.grid()?, unit.active.filter(|it| it.is_barred())?);
        let (path, door) = (&active.path, active.barred_from);
        let area = [around(path.tiles()[door], 0)];
        Some(
            check_steps(grid, &unit.request.rules, path, door - 1, &area)
                == Validity::Blocked(door),
        )
    }
}
