//! Searches that outlast a tick. A grid runs one at a time, beside its short ones.

use std::collections::VecDeque;

use super::{
    Party, Ticket,
    answers::Clerk,
    batch::{Progress, Searchers, advance},
    queue::Lane,
    work::{Pace, handling, span},
};
use crate::{
    grid::{Editions, Grid, GridVersion},
    route::{CrowdSearch, PathQuery},
};

pub(super) struct LongSearch {
    tickets: VecDeque<Ticket>,
    version: GridVersion,
    kind: Kind,
}

enum Kind {
    Single(Box<Single>),
    Crowd(Box<CrowdSearch>),
}

struct Single {
    query: PathQuery,
    progress: Progress,
    /// The work that budgets have paid for. A thread may have gone further.
    paid: u64,
    editions: Editions,
}

impl LongSearch {
    pub fn single(
        grid: &Grid,
        tickets: Vec<Ticket>,
        query: PathQuery,
        progress: Progress,
        paid: u64,
    ) -> Self {
        Self {
            tickets: tickets.into(),
            version: grid.version(),
            kind: Kind::Single(Box::new(Single {
                query,
                progress,
                paid,
                editions: grid.landmarks.editions(),
            })),
        }
    }

    /// Begins the search for `party`, unless nobody in it still waits.
    pub fn begin(party: Party, clerk: &mut Clerk, searchers: &mut Searchers) -> Option<Self> {
        let Party {
            mut tickets,
            is_crowd,
        } = party;
        // While the party was parked, its units may have walked on and the grid may have changed.
        let mut queries = Vec::new();
        tickets.retain(|&ticket| {
            let fits = |query: &PathQuery| match &clerk.state.grid {
                Some(grid) if is_crowd => CrowdSearch::suits(grid, query),
                _ => queries.first().is_none_or(|first| first == query),
            };
            let query = (clerk.roster.holder(ticket))
                .and_then(|_| clerk.query(ticket.slot))
                .filter(fits);
            let stays = query.is_some();
            match query {
                Some(query) => queries.push(query),
                None => clerk.send_back(ticket),
            }
            stays
        });
        let (query, grid) = (queries.first()?, clerk.state.grid.as_ref()?);
        if is_crowd {
            let crowd = CrowdSearch::new(grid, &query.goal, queries.iter().map(|query| query.from));
            return Some(Self {
                tickets: tickets.into(),
                version: grid.version(),
                kind: Kind::Crowd(Box::new(crowd)),
            });
        }
        if let Some(result) = clerk.state.cache.get(grid, query) {
            let version = grid.version();
            for ticket in tickets {
                clerk.answer(ticket, Some(&result), version);
            }
            return None;
        }
        let tickets = clerk.set_aside(tickets.into_iter());
        let (grid, mut searcher) = (clerk.state.grid.as_ref()?, searchers.take());
        searcher.start(grid, query);
        Some(Self::single(
            grid,
            tickets,
            query.clone(),
            Progress::Paused(searcher),
            0,
        ))
    }

    /// Spends from `budget`, and gives the search back if it is not done.
    pub fn go_on(
        mut self,
        clerk: &mut Clerk,
        searchers: &mut Searchers,
        pace: &mut Pace,
        budget: &mut u64,
    ) -> Option<Self> {
        while self
            .tickets
            .pop_front_if(|&mut ticket| clerk.roster.holder(ticket).is_none())
            .is_some()
        {}
        let grid = clerk.state.grid.as_ref()?;
        match self.kind {
            Kind::Crowd(ref mut crowd) => {
                let before = *budget;
                let has_spread = self.tickets.is_empty() || crowd.spread(budget);
                clerk.state.stats.expanded += before - *budget;
                while has_spread && *budget > 0 {
                    let Some(ticket) = self.tickets.pop_front() else {
                        break;
                    };
                    let query = clerk.query(ticket.slot);
                    let result = query.and_then(|query| crowd.answer(&query)).map(Ok);
                    *budget = budget.saturating_sub(2 * handling(result.as_ref()));
                    clerk.answer(ticket, result.as_ref(), self.version);
                }
                let is_done = self.tickets.is_empty();
                clerk.state.stats.searches += u64::from(is_done);
                clerk.state.stats.crowd_searches += u64::from(is_done);
                (!is_done).then_some(self)
            }
            Kind::Single(mut single) => {
                // How a search fares when it loses a table depends on how far a thread had taken
                // it. Upkeep begins no table meanwhile, so this comes only of wholesale changes.
                let editions = single.editions.iter().zip(grid.landmarks.editions());
                let lost_a_table = editions
                    .into_iter()
                    .any(|(then, now)| then.is_some() && *then != now);
                if lost_a_table || self.tickets.is_empty() {
                    if let Progress::Paused(searcher) = single.progress {
                        searchers.give_back(searcher);
                    }
                    for ticket in self.tickets {
                        clerk.send_back(ticket);
                    }
                    return None;
                }
                let paid = single.paid.saturating_add(*budget);
                if let Progress::Paused(searcher) = &mut single.progress
                    && let Some(finished) = advance(searcher, grid, |_| paid)
                    && let Progress::Paused(searcher) =
                        core::mem::replace(&mut single.progress, Progress::Finished(finished))
                {
                    searchers.give_back(searcher);
                }
                match &single.progress {
                    Progress::Finished(finished) if finished.work <= paid => {
                        *budget = paid - finished.work;
                        pace.note(span(grid, &single.query), finished.work);
                        clerk.conclude(&single.query, finished, self.tickets, self.version, budget);
                        None
                    }
                    _ => {
                        (single.paid, *budget) = (paid, 0);
                        self.kind = Kind::Single(single);
                        Some(self)
                    }
                }
            }
        }
    }
}

impl Clerk<'_, '_, '_> {
    fn send_back(&mut self, ticket: Ticket) {
        if let Some(priority) = self.roster.holder(ticket).map(|unit| unit.priority) {
            self.roster.end_wait(ticket.slot);
            self.roster.enqueue(ticket.slot, Lane::urgent(priority));
        }
    }
}
