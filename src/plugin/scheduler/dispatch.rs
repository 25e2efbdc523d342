//! Serving the queue: from the cache, by a search shared with others, or by one's own.

use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use crate::{
    grid::GridVersion,
    plugin::{
        Attempt, Finished, Lane, Parked, REVIEWING, SearchGroup, Searchers, ServiceContext,
        SingleSearch, SlicedSearch, SlicedSearches, Slot, Ticket, Turn, WorkEstimate, handling,
        revalidate, span, suits_provisional,
    },
    route::{PathQuery, Sharers},
    search::{Algorithm, Budget},
};

/// Fewer units than this never share a backward search. The `crowd` benchmark set it.
const SMALLEST_SHARED: usize = 8;
/// Work grows faster than distance, so trips of up to this many steps are quicker than they look.
const ALWAYS_TRIED: u64 = 32;
/// Searches are gathered until they should take this many thirds of the budget, as some will be quicker.
const OVERBOOKING: u64 = 4;
/// A sliced search leaves one part in this many to those that it has overtaken.
const OVERTAKEN_SHARE: u64 = 8;
/// A request whose goal has outrun this many searches gets its next at once, or it would get none.
const MOST_CANCELLATIONS: u32 = 3;

/// The distinct queries that need a search, in order.
#[derive(Default)]
struct Jobs {
    jobs: Vec<Job>,
    by_query: HashMap<PathQuery, usize>,
    /// The work expected of those that are to be tried.
    expected: u64,
}

struct Job {
    query: PathQuery,
    /// The turns of those who ask it, and the lane to park it in.
    turns: SmallVec<[Turn; 1]>,
    lane: Lane,
    /// False if it looks too long for this tick, and cannot go on into the next.
    is_tried: bool,
}

impl Job {
    fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.turns.iter().map(|turn| turn.ticket)
    }

    fn group(&self) -> SearchGroup {
        SearchGroup {
            tickets: self.tickets().collect(),
            is_shared: false,
            lane: self.lane,
        }
    }
}

/// Serving one grid's requests on one tick.
pub(crate) struct Dispatch<'a, 'b, 'w, 's> {
    pub context: &'a mut ServiceContext<'b, 'w, 's>,
    pub searchers: &'a Searchers,
    pub sliced: &'a mut SlicedSearches,
    pub parked: &'a mut Parked,
    pub estimate: &'a mut WorkEstimate,
    /// False while upkeep that a sliced search has put off is still to be done.
    pub may_slice: bool,
    /// What is owed for a search that had to be done at once.
    pub loan: &'a mut u64,
    /// What the queue was given.
    pub queue_share: u64,
}

impl Dispatch<'_, '_, '_, '_> {
    pub fn serve(&mut self, budget: &mut Budget) {
        self.unpark();
        // A sliced search leaves half to the queue.
        let table = &self.context.table;
        let reserved = if table.has_queue() {
            budget.half(table.tick)
        } else {
            0
        };
        budget.lend(budget.left() - reserved, |part| self.go_on(part, 0));
        self.queue_share = budget.left();
        loop {
            self.serve_queue(budget);
            self.unpark();
            if budget.is_spent() || !self.sliced.is_running() {
                break;
            }
            self.go_on(budget, 0);
        }
        budget.charge(self.context.take_work());
    }

    /// Ends the sliced searches at once, on loan.
    pub fn finish_sliced(&mut self) {
        const PLENTY: u64 = u64::MAX >> 8;
        while self.sliced.is_running() {
            *self.loan += Budget::new(PLENTY).lend(PLENTY, |budget| self.go_on(budget, 0));
        }
    }

    /// `depth` counts the searches that have overtaken the most pressing of those left.
    fn go_on(&mut self, budget: &mut Budget, depth: u32) {
        let Some(search) = self.sliced.running.pop() else {
            return;
        };
        if self.sliced.is_running() {
            // Less than a node is given as a node on some ticks, which differ at each depth.
            let phase = self.context.table.tick / OVERTAKEN_SHARE.pow(depth) % OVERTAKEN_SHARE;
            budget.lend((budget.left() + phase) / OVERTAKEN_SHARE, |part| {
                self.go_on(part, depth + 1)
            });
        }
        let unfinished = search.go_on(self, budget);
        self.sliced.running.extend(unfinished);
        budget.charge(self.context.take_work());
    }

    fn unpark(&mut self) {
        self.parked.prune(self.context.table);
        while self.may_unpark()
            && let Some(group) = self.parked.pop(self.sliced.lane(), self.context.table)
        {
            self.sliced
                .running
                .extend(SlicedSearch::begin(group, self.context, self.searchers));
        }
    }

    fn may_unpark(&self) -> bool {
        (self.may_slice || self.sliced.is_running())
            && self.parked.has_any_before(self.sliced.lane())
    }

    fn has_room_for_sliced(&self) -> bool {
        self.may_slice && !self.sliced.is_running() && self.parked.is_empty()
    }

    /// Serves turns until the budget or the queue runs out, or a parked search can begin.
    fn serve_queue(&mut self, budget: &mut Budget) {
        while !budget.is_spent() && self.context.table.has_queue() {
            let jobs = self.gather(budget);
            self.search(jobs, budget);
            budget.charge(self.context.take_work());
            if self.may_unpark() {
                return;
            }
        }
    }

    /// Takes turns, answering those that need no search, until the rest should use up the budget.
    fn gather(&mut self, budget: &mut Budget) -> Jobs {
        let mut jobs = Jobs::default();
        while jobs.expected - jobs.expected / OVERBOOKING < budget.left()
            && let Some((turn, lane)) = self.context.table.next_turn()
        {
            // Later turns must leave something for the searches that came before them.
            let most = budget.left() - u64::from(jobs.expected > 0);
            self.take_turn(turn, lane, &mut jobs);
            self.context.work -= budget.spend(self.context.work.min(most));
            if self.context.work > 0 {
                break;
            }
        }
        jobs
    }

    /// Serves a turn, or adds it to `jobs`.
    fn take_turn(&mut self, turn: Turn, lane: Lane, jobs: &mut Jobs) -> Option<()> {
        let (context, slot) = (&mut *self.context, turn.ticket.slot);
        if lane != Lane::Review && context.put_off_if_paused(slot) {
            return None;
        }
        let query = context.query(slot).filter(|_| lane != Lane::Review);
        let (unit, grid) = (context.table.get(slot)?, context.state.grid.as_ref()?);
        let Some(query) = query else {
            context.work += REVIEWING;
            context.table.end_wait(slot);
            return revalidate(context, slot);
        };
        // Among sliced searches, a broken path is no more urgent than no path at all.
        let lane = if lane == Lane::Shortcut {
            lane
        } else {
            Lane::of(unit.priority)
        };
        let (version, span) = (grid.version(), span(grid, &query));
        let is_outrun = unit.cancellations >= MOST_CANCELLATIONS
            && *self.loan == 0
            && !(context.takes_provisional(slot) && suits_provisional(&query));
        if let Some(&job) = jobs.by_query.get(&query) {
            jobs.jobs[job].turns.push(turn);
            jobs.expected += handling(None);
        } else if let Some(result) = context.state.cache.get(grid, &query, &mut context.work) {
            context.state.remember(&query);
            context.work += handling(Some(&result));
            context.answer(turn.ticket, Some(&result), version);
        } else if is_outrun {
            let finished = self.searchers.try_within(grid, &query, u64::MAX).ok()?;
            *self.loan += finished.work;
            self.conclude(&query, &finished, [turn.ticket], version);
        } else if !self.join_shared_search(slot, lane, &query) {
            let expected = span * self.estimate.work_per_step();
            let is_tried =
                span <= ALWAYS_TRIED || expected <= self.queue_share || self.has_room_for_sliced();
            jobs.expected += handling(None) + if is_tried { expected } else { 0 };
            jobs.by_query.insert(query.clone(), jobs.jobs.len());
            let turns = [turn].into();
            jobs.jobs.push(Job {
                query,
                turns,
                lane,
                is_tried,
            });
        }
        None
    }

    fn search(&mut self, jobs: Jobs, budget: &mut Budget) -> Option<()> {
        let grid = self.context.state.grid()?;
        let (tried, untried): (Vec<_>, Vec<_>) =
            jobs.jobs.into_iter().partition(|job| job.is_tried);
        let queries: Vec<_> = tried.iter().map(|job| &job.query).collect();
        let version = grid.version();
        let attempts = self
            .searchers
            .run(grid, &queries, budget.left(), jobs.expected);
        for (job, attempt) in tried.into_iter().zip(attempts) {
            let is_turn = !budget.is_spent();
            match attempt {
                Some(Attempt::Finished(finished)) if is_turn && finished.work <= budget.left() => {
                    budget.spend(finished.work);
                    self.conclude(&job.query, &finished, job.tickets(), version);
                    budget.charge(self.context.take_work());
                }
                Some(attempt) if is_turn && self.has_room_for_sliced() => {
                    let tickets = self.context.table.set_aside(job.tickets());
                    let (query, paid) = (job.query, budget.spend(u64::MAX));
                    let search = SingleSearch {
                        query,
                        attempt,
                        paid,
                    };
                    self.sliced.running.push(SlicedSearch::single(
                        self.context.state.grid()?,
                        tickets,
                        job.lane,
                        search,
                    ));
                }
                attempt => {
                    if let Some(attempt) = attempt {
                        attempt.abandon(self.searchers);
                    }
                    // One that could not finish on half of all there was must wait to be sliced.
                    if is_turn && budget.spend(u64::MAX) >= self.queue_share / 2 {
                        self.parked.push(job.group());
                    } else {
                        job.turns
                            .into_iter()
                            .for_each(|turn| self.context.table.put_back(turn));
                    }
                }
            }
        }
        for job in untried {
            budget.spend(handling(None));
            self.parked.push(job.group());
        }
        Some(())
    }

    /// Parks everyone queued for the goal of `query` as one group, if one backward flood should
    /// be quicker than all their searches. Returns whether the unit in `slot` went with them.
    fn join_shared_search(&mut self, slot: Slot, lane: Lane, query: &PathQuery) -> bool {
        let context = &mut *self.context;
        let others = context.table.take_same_goal(slot, SMALLEST_SHARED);
        let Some((others, grid)) = others.zip(context.state.grid()) else {
            return false;
        };
        let (mut members, mut trips, mut sharers) = (Vec::new(), Vec::new(), Sharers::default());
        for other in others {
            if let Some(asked) = context.query(other)
                && asked.goal == query.goal
                && sharers.admits(grid, &asked)
            {
                members.push(other);
                trips.push((span(grid, &asked), asked.from));
            }
        }
        context.work += sharers.work;
        trips.sort_unstable();
        trips.dedup();
        let apart = trips.iter().map(|trip| trip.0).sum::<u64>() * self.estimate.work_per_step();
        // A flood to a radius r covers at most (2r)² tiles.
        let radius = trips.last().map_or(0, |trip| trip.0);
        let together = (grid.open_count() as u64).min((2 * radius).pow(2));
        if trips.len() < SMALLEST_SHARED || apart < together {
            return false;
        }
        let tickets = members
            .iter()
            .filter_map(|&member| context.table.begin_search(member));
        let (tickets, is_shared) = (tickets.collect(), true);
        self.parked.push(SearchGroup {
            tickets,
            is_shared,
            lane,
        });
        members.contains(&slot)
    }

    /// Caches a search's result, found on `version`, and hands it to those who wait for it.
    pub fn conclude(
        &mut self,
        query: &PathQuery,
        finished: &Finished,
        tickets: impl IntoIterator<Item = Ticket>,
        version: GridVersion,
    ) {
        let state = &mut *self.context.state;
        state.stats.searches += 1;
        state.stats.expanded += finished.expanded;
        state.remember(query);
        if let Some(grid) = &mut state.grid {
            if query
                .settings
                .as_ref()
                .is_some_and(|it| it.algorithm == Algorithm::Hierarchical)
            {
                grid.want_hierarchy();
            }
            self.estimate.note(span(grid, query), finished.work);
            state.cache.insert(grid, query, &finished.result, version);
        }
        for ticket in tickets {
            self.context.work += handling(Some(&finished.result));
            self.context.answer(ticket, Some(&finished.result), version);
        }
    }
}
