//! Sliced searches, which outlast a tick. A grid runs one at a time, beside its short ones,
//! unless one of higher priority comes.

use std::collections::VecDeque;

use crate::{
    grid::{Grid, GridVersion, IndexPin},
    plugin::{
        Attempt, Dispatch, Lane, SearchGroup, Searchers, ServiceContext, Ticket, advance, handling,
    },
    route::{PathQuery, SharedGoalSearch, Sharers},
    search::Budget,
};

/// The sliced searches under way.
#[derive(Default)]
pub(crate) struct SlicedSearches {
    /// Each is in an earlier lane than the one before it.
    pub running: Vec<SlicedSearch>,
}

impl SlicedSearches {
    pub fn is_running(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn pin(&self) -> Option<&IndexPin> {
        self.running.first().map(|search| &search.pin)
    }

    /// The lane of the most pressing search under way.
    pub fn lane(&self) -> Option<Lane> {
        self.running.last().map(|search| search.lane)
    }
}

pub(crate) struct SlicedSearch {
    tickets: VecDeque<Ticket>,
    lane: Lane,
    version: GridVersion,
    pin: IndexPin,
    kind: SlicedKind,
}

enum SlicedKind {
    Single(Box<SingleSearch>),
    Shared(Box<SharedGoalSearch>),
}

pub(crate) struct SingleSearch {
    pub query: PathQuery,
    pub attempt: Attempt,
    /// The work that budgets have paid for. A thread may have gone further.
    pub paid: u64,
}

impl SlicedSearch {
    pub fn single(grid: &Grid, tickets: Vec<Ticket>, lane: Lane, search: SingleSearch) -> Self {
        Self::new(grid, tickets, lane, SlicedKind::Single(Box::new(search)))
    }

    fn new(grid: &Grid, tickets: Vec<Ticket>, lane: Lane, kind: SlicedKind) -> Self {
        Self {
            tickets: tickets.into(),
            lane,
            version: grid.version(),
            pin: grid.indexes().pin(),
            kind,
        }
    }

    /// Begins the search for `group`, unless nobody in it still waits.
    pub fn begin(
        group: SearchGroup,
        context: &mut ServiceContext,
        searchers: &Searchers,
    ) -> Option<Self> {
        // While the group was parked, its units may have walked on and the grid may have changed.
        let (mut tickets, mut queries) = (Vec::new(), Vec::new());
        let mut sharers = Sharers::default();
        for ticket in group.tickets {
            let fits = |query: &PathQuery| match context.state.grid() {
                Some(grid) if group.is_shared => sharers.admits(grid, query),
                _ => queries.first().is_none_or(|first| first == query),
            };
            let query = (context.table.holder(ticket)).and_then(|_| context.query(ticket.slot));
            if let Some(query) = query.filter(fits) {
                tickets.push(ticket);
                queries.push(query);
            } else {
                context.table.send_back(ticket);
            }
        }
        context.work += sharers.work;
        let (query, grid) = (queries.first()?, context.state.grid.as_ref()?);
        if let Some(goal) = sharers.goal {
            let search = SharedGoalSearch::new(grid, goal, queries.iter().map(|it| it.from));
            return Some(Self::new(
                grid,
                tickets,
                group.lane,
                SlicedKind::Shared(Box::new(search)),
            ));
        }
        if let Some(result) = context.state.cache.get(grid, query, &mut context.work) {
            let version = grid.version();
            for ticket in tickets {
                context.work += handling(Some(&result));
                context.answer(ticket, Some(&result), version);
            }
            return None;
        }
        let (tickets, mut searcher) = (
            context.table.set_aside(tickets.into_iter()),
            searchers.take(),
        );
        searcher.start(grid, query);
        let (query, attempt) = (query.clone(), Attempt::Paused(searcher));
        Some(Self::single(
            grid,
            tickets,
            group.lane,
            SingleSearch {
                query,
                attempt,
                paid: 0,
            },
        ))
    }

    /// Spends from `budget`, and gives the search back if it is not done.
    pub fn go_on(mut self, dispatch: &mut Dispatch, budget: &mut Budget) -> Option<Self> {
        let (context, tickets) = (&mut *dispatch.context, &mut self.tickets);
        while tickets
            .front()
            .is_some_and(|&it| context.table.holder(it).is_none())
        {
            tickets.pop_front();
        }
        let mut single = match self.kind {
            SlicedKind::Single(single) => single,
            SlicedKind::Shared(ref mut search) => {
                serve_shared(search, tickets, self.version, context, budget);
                return (!tickets.is_empty()).then_some(self);
            }
        };
        let grid = context.state.grid.as_ref()?;
        // How a search fares without a table would depend on how far a thread had taken it.
        if tickets.is_empty() || !grid.indexes().still_hold(&self.pin) {
            single.attempt.abandon(dispatch.searchers);
            tickets
                .drain(..)
                .for_each(|ticket| context.table.send_back(ticket));
            return None;
        }
        let offered = single.paid.saturating_add(budget.left());
        if let Attempt::Paused(searcher) = &mut single.attempt
            && let Some(finished) = advance(searcher, grid, |_| offered)
        {
            core::mem::replace(&mut single.attempt, Attempt::Finished(finished))
                .abandon(dispatch.searchers);
        }
        if let Attempt::Finished(finished) = &single.attempt
            && finished.work <= offered
        {
            budget.spend(finished.work.saturating_sub(single.paid));
            dispatch.conclude(&single.query, finished, self.tickets, self.version);
            return None;
        }
        single.paid += budget.spend(u64::MAX);
        self.kind = SlicedKind::Single(single);
        Some(self)
    }
}

/// Runs `search`, and then answers its units.
fn serve_shared(
    search: &mut SharedGoalSearch,
    tickets: &mut VecDeque<Ticket>,
    version: GridVersion,
    context: &mut ServiceContext,
    budget: &mut Budget,
) {
    let before = budget.left();
    let has_ended = tickets.is_empty() || search.run(budget);
    context.state.stats.expanded += before - budget.left();
    while has_ended
        && !budget.is_spent()
        && let Some(ticket) = tickets.pop_front()
    {
        let query = context.query(ticket.slot);
        let result = query.and_then(|query| search.answer(&query)).map(Ok);
        // Tracing the path takes as long again as handing it over.
        context.answer(ticket, result.as_ref(), version);
        budget.charge(2 * handling(result.as_ref()) + context.take_work());
    }
    context.state.stats.searches += u64::from(tickets.is_empty());
    context.state.stats.crowd_searches += u64::from(tickets.is_empty());
}
