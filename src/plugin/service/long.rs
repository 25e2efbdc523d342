//! Searches that outlast a tick. A grid runs one at a time, beside its short ones.

use std::collections::VecDeque;

use super::{
    Party, Ticket,
    answers::Clerk,
    batch::{Attempt, Searchers, advance},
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
    attempt: Attempt,
    /// The work that budgets have paid for. A thread may have gone further.
    paid: u64,
    editions: Editions,
}

impl LongSearch {
    pub fn single(
        grid: &Grid,
        tickets: Vec<Ticket>,
        query: PathQuery,
        attempt: Attempt,
        paid: u64,
    ) -> Self {
        Self {
            tickets: tickets.into(),
            version: grid.version(),
            kind: Kind::Single(Box::new(Single {
                query,
                attempt,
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
                .and_then(|_| clerk.search_query(ticket.slot))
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
            Attempt::Paused(searcher),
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
        let is_void = |&mut ticket: &mut Ticket| clerk.roster.holder(ticket).is_none();
        while self.tickets.pop_front_if(is_void).is_some() {}
        let (tickets, version) = (&mut self.tickets, self.version);
        self.kind = match self.kind {
            Kind::Crowd(crowd) => Kind::Crowd(serve_crowd(crowd, tickets, version, clerk, budget)?),
            Kind::Single(single) if tickets.is_empty() || single.has_lost_a_table(clerk) => {
                single.attempt.abandon(searchers);
                tickets.drain(..).for_each(|ticket| clerk.send_back(ticket));
                return None;
            }
            Kind::Single(mut single) => {
                let grid = clerk.state.grid.as_ref()?;
                single.advance(grid, searchers, budget);
                if let Attempt::Finished(finished) = &single.attempt
                    && let Some(unspent) = single.paid.checked_sub(finished.work)
                {
                    *budget = unspent;
                    pace.note(span(grid, &single.query), finished.work);
                    clerk.conclude(&single.query, finished, self.tickets, version, budget);
                    return None;
                }
                Kind::Single(single)
            }
        };
        Some(self)
    }
}

impl Single {
    /// How a search fares when it loses a table depends on how far a thread had taken it. Upkeep
    /// begins no table meanwhile, so this comes only of wholesale changes.
    fn has_lost_a_table(&self, clerk: &Clerk) -> bool {
        clerk.state.grid.as_ref().is_none_or(|grid| {
            let mut editions = self.editions.iter().zip(grid.landmarks.editions());
            editions.any(|(then, now)| then.is_some() && *then != now)
        })
    }

    /// Pays in all of `budget`, and searches as far as has been paid for.
    fn advance(&mut self, grid: &Grid, searchers: &mut Searchers, budget: &mut u64) {
        self.paid = self.paid.saturating_add(core::mem::take(budget));
        if let Attempt::Paused(searcher) = &mut self.attempt
            && let Some(finished) = advance(searcher, grid, |_| self.paid)
        {
            core::mem::replace(&mut self.attempt, Attempt::Finished(finished)).abandon(searchers);
        }
    }
}

/// Spreads `crowd` and then answers its units. Gives it back if some are left.
fn serve_crowd(
    mut crowd: Box<CrowdSearch>,
    tickets: &mut VecDeque<Ticket>,
    version: GridVersion,
    clerk: &mut Clerk,
    budget: &mut u64,
) -> Option<Box<CrowdSearch>> {
    let before = *budget;
    let has_spread = tickets.is_empty() || crowd.spread(budget);
    clerk.state.stats.expanded += before - *budget;
    while has_spread
        && *budget > 0
        && let Some(ticket) = tickets.pop_front()
    {
        let query = clerk.query(ticket.slot);
        let result = query.and_then(|query| crowd.answer(&query)).map(Ok);
        *budget = budget.saturating_sub(2 * handling(result.as_ref()));
        clerk.answer(ticket, result.as_ref(), version);
    }
    let is_done = tickets.is_empty();
    clerk.state.stats.searches += u64::from(is_done);
    clerk.state.stats.crowd_searches += u64::from(is_done);
    (!is_done).then_some(crowd)
}

impl Clerk<'_, '_, '_> {
    fn send_back(&mut self, ticket: Ticket) {
        if let Some(priority) = self.roster.holder(ticket).map(|unit| unit.priority) {
            self.roster.end_wait(ticket.slot);
            self.roster.enqueue(ticket.slot, Lane::urgent(priority));
        }
    }
}
