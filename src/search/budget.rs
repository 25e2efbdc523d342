//! Work, counted in node expansions and never in time, so that it is the same on every machine.

/// The work that may still be done.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Budget {
    left: u64,
    /// Work that could not stop when the budget ran out, for later budgets to pay for.
    overdraft: u64,
}

impl Budget {
    pub const fn new(nodes: u64) -> Self {
        Self {
            left: nodes,
            overdraft: 0,
        }
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0
    }

    /// Spends `nodes`, or all that is left. Returns how much that was.
    pub fn spend(&mut self, nodes: u64) -> u64 {
        let spent = nodes.min(self.left);
        self.left -= spent;
        spent
    }

    /// Pays for work that has been done, in full.
    pub fn charge(&mut self, nodes: u64) {
        self.overdraft += nodes - self.spend(nodes);
    }

    pub fn overdraft(&self) -> u64 {
        self.overdraft
    }

    /// Half of what is left. An odd node is included if `turn` is odd, so that neither side starves.
    pub fn half(&self, turn: u64) -> u64 {
        self.left / 2 + self.left % 2 * (turn % 2)
    }

    /// Lets `work` spend up to `most`, and returns what it spent.
    pub fn lend(&mut self, most: u64, work: impl FnOnce(&mut Self)) -> u64 {
        let lent = most.min(self.left);
        let mut part = Self::new(lent);
        work(&mut part);
        let spent = lent - part.left + part.overdraft;
        self.charge(spent);
        spent
    }

    /// Lends each of `jobs` in turn an equal share of what is left.
    pub fn share<T>(&mut self, jobs: &mut [T], mut work: impl FnMut(&mut T, &mut Self)) {
        let count = jobs.len();
        for (done, job) in jobs.iter_mut().enumerate() {
            self.lend(self.left.div_ceil((count - done) as u64), |part| {
                work(job, part)
            });
        }
    }
}
