//! Which bodies are on each cell.

use std::sync::Arc;

use bevy::platform::collections::HashMap;

use crate::{grid::Cell, traffic::BodyId};

const PAGE: usize = 256;
/// Set in an entry whose cell has more bodies than the one that it names.
const SHARED: u32 = 1 << 31;

/// The bodies on each cell. Pages are made where bodies go, and clones share them until written.
#[derive(Clone, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "Vec<(Cell, BodyId)>", into = "Vec<(Cell, BodyId)>")
)]
pub(crate) struct CellTable {
    /// Each entry is 0, or one more than a body's number.
    pages: Vec<Option<Arc<[u32; PAGE]>>>,
    /// A game may put many bodies on one cell, and some may squeeze past one another.
    others: HashMap<Cell, Vec<BodyId>>,
}

impl CellTable {
    #[inline]
    fn entry(&self, cell: Cell) -> u32 {
        let page = self.pages.get(cell.index() / PAGE).and_then(Option::as_ref);
        page.map_or(0, |page| page[cell.index() % PAGE])
    }

    fn set_entry(&mut self, cell: Cell, entry: u32) {
        let number = cell.index() / PAGE;
        if number >= self.pages.len() {
            self.pages.resize(number + 1, None);
        }
        let page = self.pages[number].get_or_insert_with(|| Arc::new([0; PAGE]));
        Arc::make_mut(page)[cell.index() % PAGE] = entry;
    }

    #[inline]
    pub fn first(&self, cell: Cell) -> Option<BodyId> {
        (self.entry(cell) & !SHARED).checked_sub(1).map(BodyId)
    }

    #[inline]
    pub fn at(&self, cell: Cell) -> impl Iterator<Item = BodyId> + Clone {
        let entry = self.entry(cell);
        let others = if entry & SHARED == 0 {
            &[][..]
        } else {
            &self.others[&cell]
        };
        ((entry & !SHARED).checked_sub(1).map(BodyId).into_iter()).chain(others.iter().copied())
    }

    pub fn add(&mut self, cell: Cell, body: BodyId) {
        match self.entry(cell) {
            0 => self.set_entry(cell, body.0 + 1),
            entry => {
                self.set_entry(cell, entry | SHARED);
                self.others.entry(cell).or_default().push(body);
            }
        }
    }

    pub fn remove(&mut self, cell: Cell, body: BodyId) {
        let Some(mut first) = self.first(cell) else {
            return;
        };
        if self.entry(cell) & SHARED == 0 {
            if first == body {
                self.set_entry(cell, 0);
            }
            return;
        }
        let mut others = self.others.remove(&cell).unwrap_or_default();
        if first == body {
            first = others.pop().unwrap_or(first);
        } else {
            others.retain(|&other| other != body);
        }
        self.set_entry(
            cell,
            (first.0 + 1) | if others.is_empty() { 0 } else { SHARED },
        );
        if !others.is_empty() {
            self.others.insert(cell, others);
        }
    }
}

impl From<CellTable> for Vec<(Cell, BodyId)> {
    fn from(table: CellTable) -> Self {
        let pages = (0..table.pages.len()).filter(|&number| table.pages[number].is_some());
        let cells = pages
            .flat_map(|number| number * PAGE..(number + 1) * PAGE)
            .map(|index| Cell(index as u32));
        cells
            .flat_map(|cell| table.at(cell).map(move |body| (cell, body)))
            .collect()
    }
}

impl From<Vec<(Cell, BodyId)>> for CellTable {
    fn from(bodies: Vec<(Cell, BodyId)>) -> Self {
        let mut table = Self::default();
        bodies
            .into_iter()
            .for_each(|(cell, body)| table.add(cell, body));
        table
    }
}

#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Holders {
    /// The bodies that stand on each cell, or are stepping onto it.
    pub owners: CellTable,
    /// Those that are stepping off it.
    pub leavers: CellTable,
}

impl Holders {
    #[inline]
    pub fn at(&self, cell: Cell) -> impl Iterator<Item = BodyId> + Clone {
        self.owners.at(cell).chain(self.leavers.at(cell))
    }

    /// Another body on any of `cells`, apart from those that `body` already has.
    pub fn rival(&self, body: BodyId, cells: &[Cell]) -> Option<BodyId> {
        let is_new = |&&cell: &&Cell| self.at(cell).all(|holder| holder != body);
        cells
            .iter()
            .filter(is_new)
            .find_map(|&cell| self.at(cell).next())
    }
}
