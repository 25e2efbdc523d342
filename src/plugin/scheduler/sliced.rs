//! Sliced searches, which outlast a tick. A grid runs one at a time, beside its short ones.

use std::collections::VecDeque;

use crate::{
    grid::{Grid, GridVersion, IndexPin},
    plugin::{
        Attempt, Dispatch, Parked, SearchGroup, Searchers, ServiceContext, Ticket, advance,
        handling,
    },
    route::{PathQuery, SharedGoal, SharedGoalSearch},
    search::Budget,
};

/// The sliced search under way, and those that wait for it.
#[derive(Default)]
pub(crate) struct SlicedSearches {
    pub running: Option<SlicedSearch>,
    pub parked: Parked,
}

impl SlicedSearches {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn pin(&self) -> Option<&IndexPin> {
        self.running.as_ref().map(|search| &search.pin)
    }
}

pub(crate) struct SlicedSearch {
    tickets: VecDeque<Ticket>,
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
    pub fn single(grid: &Grid, tickets: Vec<Ticket>, search: SingleSearch) -> Self {
        Self::new(grid, tickets, SlicedKind::Single(Box::new(search)))
    }

    fn new(grid: &Grid, tickets: Vec<Ticket>, kind: SlicedKind) -> Self {
        Self {
            tickets: tickets.into(),
            version: grid.version(),
            pin: grid.indexes().pin(),
            kind,
        }
    }

    /// Begins the search for `group`, unless nobody in it still waits.
    pub fn begin(
        group: SearchGroup,
        context: &mut ServiceContext,
        searchers: &mut Searchers,
    ) -> Option<Self> {
        // While the group was parked, its units may have walked on and the grid may have changed.
        let (mut tickets, mut queries) = (Vec::new(), Vec::new());
        let mut shared = None;
        for ticket in group.tickets {
            let fits = |query: &PathQuery| match context.state.grid() {
                Some(grid) if group.is_shared => is_shared_with(&mut shared, grid, query),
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
        let (query, grid) = (queries.first()?, context.state.grid.as_ref()?);
        if let Some(goal) = shared {
            let search = SharedGoalSearch::new(grid, goal, queries.iter().map(|it| it.from));
            return Some(Self::new(
                grid,
                tickets,
                SlicedKind::Shared(Box::new(search)),
            ));
        }
        if let Some(result) = context.state.cache.get(grid, query) {
            let version = grid.version();
            for ticket in tickets {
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
            dispatch.conclude(&single.query, finished, self.tickets, self.version, budget);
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
        budget.spend(2 * handling(result.as_ref()));
        context.answer(ticket, result.as_ref(), version);
    }
    context.state.stats.searches += u64::from(tickets.is_empty());
    context.state.stats.crowd_searches += u64::from(tickets.is_empty());
}

/// Whether `query` can share a search for `goal`. The first that can share one sets it.
pub(crate) fn is_shared_with(
    goal: &mut Option<SharedGoal>,
    grid: &Grid,
    query: &PathQuery,
) -> bool {
    match (SharedGoal::of(grid, query), &*goal) {
        (None, _) => false,
        (Some(own), Some(goal)) => own == *goal,
        (own, None) => {
            *goal = own;
            true
        }
    }
}
