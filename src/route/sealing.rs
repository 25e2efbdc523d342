//! Whether new walls would cut units off from their goal.

use bevy_ecs_tilemap::tiles::TilePos;

use crate::{
    grid::{Grid, TileCost},
    route::{Cells, Goal, Overrides, QueryView, Rules, goal_cells},
};

impl Grid {
    /// Whether building `walls` would leave any of `starts` with no path that meets `goal` in full.
    ///
    /// The grid is not changed and no search is run. Walls off the map are ignored.
    pub fn would_seal(&self, walls: &[TilePos], starts: &[TilePos], goal: impl Into<Goal>) -> bool {
        let (costmap, goal) = (&*self.costmap, goal.into());
        let cell = |pos: TilePos| costmap.lattice.cell(pos);
        let goals: Cells = match goal {
            Goal::Tile(_) | Goal::AnyOf(_) | Goal::Near(_) => {
                goal.tiles().iter().copied().filter_map(cell).collect()
            }
            _ => {
                let rules =
                    Rules::default().supposing(walls.iter().map(|&pos| (pos, TileCost::WALL)));
                goal_cells(
                    QueryView::new(costmap, &Overrides::new(costmap, &rules)),
                    &goal,
                )
                .unwrap_or_default()
            }
        };
        let blocked = walls
            .iter()
            .filter(|&&wall| self.contains(wall))
            .flat_map(|&wall| costmap.standing_on(wall));
        let supposed = self
            .indexes
            .regions
            .supposing(costmap, &Vec::from_iter(blocked.filter_map(cell)));
        !starts
            .iter()
            .all(|&start| cell(start).is_some_and(|start| supposed.connects(start, &goals)))
    }
}
