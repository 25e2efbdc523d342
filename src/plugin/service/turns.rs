//! Serving the queue: from the cache, by a search shared with others, or by one's own.

use bevy::platform::collections::HashMap;
use smallvec::SmallVec;

use super::{
    Party, Schedule, Slot, Ticket,
    answers::Clerk,
    batch::{Attempt, Finished, Searchers},
    long::LongSearch,
    queue::{Lane, Turn},
    work::{handling, span},
};
use crate::{
    grid::GridVersion,
    route::{CrowdSearch, PathQuery},
};

/// Fewer units than this never share a backward search.
const SMALLEST_CROWD: usize = 8;
/// Work grows faster than distance, so trips of up to this many steps are quicker than they look.
const ALWAYS_TRIED: u64 = 32;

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
    span: u64,
    /// False if it looks too long for this tick, and cannot go on into the next.
    is_tried: bool,
}

impl Job {
    fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.turns.iter().map(|turn| turn.ticket)
    }

    fn party(&self) -> Party {
        Party {
            tickets: self.tickets().collect(),
            is_crowd: false,
        }
    }
}

impl Schedule {
    /// Serves turns until the budget or the queue runs out, or a search has to go on next tick.
    pub(super) fn serve_queue(
        &mut self,
        clerk: &mut Clerk,
        searchers: &mut Searchers,
        budget: &mut u64,
    ) {
        while *budget > 0 && clerk.roster.has_queue() {
            let jobs = self.gather(clerk, budget);
            self.search(jobs, clerk, searchers, budget);
            if self.may_begin_long() && !self.parked.is_empty() {
                return;
            }
        }
    }

    /// Takes turns, answering those that need no search, until the rest should use up the budget.
    fn gather(&mut self, clerk: &mut Clerk, budget: &mut u64) -> Jobs {
        let mut jobs = Jobs::default();
        while jobs.expected - jobs.expected / 4 < *budget
            && let Some((turn, lane)) = clerk.roster.next_turn()
        {
            let slot = turn.ticket.slot;
            // Later turns must leave something for the searches that came before them.
            let least = u64::from(jobs.expected > 0);
            if lane != Lane::Review && clerk.put_off_if_paused(slot) {
                continue;
            }
            let query = clerk.search_query(slot).filter(|_| lane != Lane::Review);
            let Some((query, grid)) = query.zip(clerk.state.grid.as_ref()) else {
                clerk.roster.end_wait(slot);
                *budget = budget.saturating_sub(clerk.review_work(slot)).max(least);
                clerk.review(slot, None);
                continue;
            };
            // Among long searches, a broken path is no more urgent than no path at all.
            let unit = clerk.roster.get(slot).filter(|_| lane != Lane::Shortcut);
            let lane = unit.map_or(lane, |unit| Lane::of(unit.priority));
            let (version, span) = (grid.version(), span(grid, &query));
            if let Some(&job) = jobs.by_query.get(&query) {
                jobs.jobs[job].turns.push(turn);
                jobs.expected += handling(None);
            } else if let Some(result) = clerk.state.cache.get(grid, &query) {
                *budget = budget.saturating_sub(handling(Some(&result))).max(least);
                clerk.state.remember(&query);
                clerk.answer(turn.ticket, Some(&result), version);
            } else if !self.join_crowd(slot, lane, &query, clerk) {
                let expected = span * self.pace.work_a_step();
                let is_tried = span <= ALWAYS_TRIED
                    || expected <= self.queue_share
                    || self.has_room_for_long();
                jobs.expected += handling(None) + if is_tried { expected } else { 0 };
                jobs.by_query.insert(query.clone(), jobs.jobs.len());
                jobs.jobs.push(Job {
                    query,
                    turns: [turn].into(),
                    lane,
                    span,
                    is_tried,
                });
            }
        }
        jobs
    }

    fn search(
        &mut self,
        jobs: Jobs,
        clerk: &mut Clerk,
        searchers: &mut Searchers,
        budget: &mut u64,
    ) {
        let Some(grid) = clerk.state.grid.as_ref() else {
            return;
        };
        let (tried, untried): (Vec<_>, Vec<_>) =
            jobs.jobs.into_iter().partition(|job| job.is_tried);
        let queries: Vec<_> = tried.iter().map(|job| &job.query).collect();
        let version = grid.version();
        let attempts = searchers.run(grid, &queries, *budget, jobs.expected);
        for (job, attempt) in tried.into_iter().zip(attempts) {
            let is_turn = *budget > 0;
            match attempt {
                Some(Attempt::Finished(finished)) if is_turn && finished.work <= *budget => {
                    *budget -= finished.work;
                    self.pace.note(job.span, finished.work);
                    clerk.conclude(&job.query, &finished, job.tickets(), version, budget);
                }
                Some(attempt) if is_turn && self.has_room_for_long() => {
                    let (tickets, paid) = (clerk.set_aside(job.tickets()), core::mem::take(budget));
                    let grid = clerk.state.grid.as_ref();
                    self.long = grid
                        .map(|grid| LongSearch::single(grid, tickets, job.query, attempt, paid));
                }
                attempt => {
                    if let Some(attempt) = attempt {
                        attempt.abandon(searchers);
                    }
                    // One that could not finish on half of all there was must wait for a long search.
                    if is_turn && *budget >= self.queue_share / 2 {
                        self.parked.push(job.lane, job.party());
                    } else {
                        job.turns
                            .into_iter()
                            .for_each(|turn| clerk.roster.put_back(turn));
                    }
                    *budget = 0;
                }
            }
        }
        for job in untried {
            *budget = budget.saturating_sub(handling(None));
            self.parked.push(job.lane, job.party());
        }
    }

    fn has_room_for_long(&self) -> bool {
        self.may_begin_long() && self.parked.is_empty()
    }

    /// Parks everyone queued for the goal of `query` as one crowd, if one backward search should
    /// be quicker than all of theirs. Returns whether the unit in `slot` went with them.
    fn join_crowd(&mut self, slot: Slot, lane: Lane, query: &PathQuery, clerk: &mut Clerk) -> bool {
        let fellows = clerk.roster.take_fellows(slot, SMALLEST_CROWD);
        let Some((fellows, grid)) = fellows.zip(clerk.state.grid.as_ref()) else {
            return false;
        };
        let (mut members, mut trips) = (Vec::new(), Vec::new());
        for fellow in fellows {
            if let Some(asked) = clerk.search_query(fellow)
                && asked.goal == query.goal
                && CrowdSearch::suits(grid, &asked)
            {
                members.push(fellow);
                trips.push((span(grid, &asked), asked.from));
            }
        }
        trips.sort_unstable();
        trips.dedup();
        let apart = trips.iter().map(|trip| trip.0).sum::<u64>() * self.pace.work_a_step();
        let longest = trips.last().map_or(0, |trip| trip.0);
        let together = (grid.plane.open_count() as u64).min(4 * longest * longest);
        if trips.len() < SMALLEST_CROWD || apart < together {
            return false;
        }
        let tickets = members
            .iter()
            .filter_map(|&member| clerk.roster.begin_search(member))
            .collect();
        self.parked.push(
            lane,
            Party {
                tickets,
                is_crowd: true,
            },
        );
        members.contains(&slot)
    }
}

impl Clerk<'_, '_, '_> {
    pub(super) fn set_aside(&mut self, tickets: impl Iterator<Item = Ticket>) -> Vec<Ticket> {
        let moved = |ticket: Ticket| {
            self.roster.holder(ticket)?;
            self.roster.begin_search(ticket.slot)
        };
        tickets.filter_map(moved).collect()
    }

    /// Caches a search's result, found on `version`, and hands it to those who wait for it.
    pub(super) fn conclude(
        &mut self,
        query: &PathQuery,
        finished: &Finished,
        tickets: impl IntoIterator<Item = Ticket>,
        version: GridVersion,
        budget: &mut u64,
    ) {
        self.state.stats.searches += 1;
        self.state.stats.expanded += finished.expanded;
        self.state.remember(query);
        if let Some(grid) = &self.state.grid {
            self.state
                .cache
                .insert(grid, query, &finished.result, version);
        }
        for ticket in tickets {
            *budget = budget.saturating_sub(handling(Some(&finished.result)));
            self.answer(ticket, Some(&finished.result), version);
        }
    }
}
