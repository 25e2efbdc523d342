//! The links and forbidden steps that components ask for.

use bevy::{
    ecs::{entity_disabling::Disabled, query::Allow, system::SystemParam},
    prelude::*,
};

use super::Reports;
use crate::{
    grid::{Edit, Grid, GridError},
    plugin::{NavPassage, Passage, removals::Removals},
};

#[derive(SystemParam)]
pub(in crate::plugin) struct Passages<'w, 's> {
    passages: Query<'w, 's, (Entity, Ref<'static, NavPassage>), Allow<Disabled>>,
    removals: Removals<'w, 's, NavPassage>,
}

impl Passages<'_, '_> {
    /// Whether any passage came, went or changed since this was last asked.
    pub(super) fn take_changed(&mut self) -> bool {
        !self.removals.take().is_empty()
            || self
                .passages
                .iter()
                .any(|(_, passage)| passage.is_changed())
    }

    /// The edits that give `grid`, the grid of `owner`, exactly its passages.
    pub(super) fn edits(
        &self,
        owner: Entity,
        grid: &Grid,
        is_new: bool,
        reports: &mut Reports,
    ) -> Vec<Edit> {
        let (mut wanted, mut links) = (Vec::new(), 0);
        for (entity, passage) in self
            .passages
            .iter()
            .filter(|(_, passage)| passage.grid == owner)
        {
            let (edits, new_links) = match passage.kind {
                Passage::OneWayLink(link) => ([link.into(); 2], 1),
                Passage::TwoWayLink(link) => ([link.into(), link.reversed().into()], 2),
                Passage::ForbiddenStep(a, b) => ([Edit::Forbid(a, b); 2], 0),
                Passage::ThinWall(a, b) => ([Edit::Forbid(a, b), Edit::Forbid(b, a)], 0),
            };
            let fits = (links + new_links <= Grid::MAX_LINKS).then_some(());
            match grid
                .check(edits[0])
                .and(fits.ok_or(GridError::TooManyLinks))
            {
                Ok(()) => {
                    links += new_links;
                    wanted.extend(edits);
                }
                Err(error) if is_new || passage.is_changed() => reports.reject(entity, error),
                Err(_) => {}
            }
        }
        // Of two links between the same tiles the last counts, so put the cheaper last.
        wanted.sort_by_key(|edit| match edit {
            Edit::Link(link) => u8::MAX - link.toll,
            _ => 0,
        });
        grid.passage_edits(wanted)
    }
}
