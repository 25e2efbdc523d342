//! A bucket queue (Dial's queue): the open list of every exact search on a grid. Here a bucket is
//! many keys wide, and keys beyond the ring wait in a heap.

use crate::search::{Frontier, Heap};

/// The buckets in the ring. Their heads take 16 KiB, which stays in the first-level cache.
const RING: usize = 4096;
const WORDS: usize = RING / 64;
const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct BucketEntry<N> {
    key: u64,
    node: N,
    next: u32,
}

/// A ring of buckets, each last in, first out. Keys within a bucket are not sorted, so the search
/// reopens nodes and drains the goal's bucket before it ends.
///
/// A key below the current bucket joins it. That is sound: a path through a node costs no less
/// than the key of the node it came from.
#[derive(Clone, Debug)]
pub(crate) struct Buckets<N> {
    heads: Box<[u32; RING]>,
    occupied: [u64; WORDS],
    entries: Vec<BucketEntry<N>>,
    free: u32,
    /// Entries too far ahead for the ring.
    beyond: Heap<N>,
    /// A bucket is `1 << shift` keys wide.
    shift: u32,
    current: u64,
    len: usize,
}

impl<N> Default for Buckets<N> {
    fn default() -> Self {
        Self {
            heads: Box::new([END; RING]),
            occupied: [0; WORDS],
            entries: Vec::new(),
            free: END,
            beyond: Heap::default(),
            shift: 0,
            current: 0,
            len: 0,
        }
    }
}

impl<N: Copy> Buckets<N> {
    /// Empties the queue, for keys from `least_key` up in buckets at most `width` wide.
    pub fn reset(&mut self, width: u64, least_key: u64) {
        for (word, heads) in self.occupied.iter_mut().zip(self.heads.chunks_mut(64)) {
            if core::mem::take(word) != 0 {
                heads.fill(END);
            }
        }
        self.entries.clear();
        self.beyond.clear();
        self.free = END;
        self.shift = width.max(1).ilog2();
        self.current = least_key >> self.shift;
        self.len = 0;
    }

    #[inline(always)]
    fn link(&mut self, bucket: u64, key: u64, node: N) {
        let slot = bucket as usize % RING;
        let next = self.heads[slot];
        let entry = BucketEntry { key, node, next };
        self.occupied[slot / 64] |= 1 << (slot % 64);
        if let Some(reused) = self.entries.get_mut(self.free as usize) {
            self.heads[slot] = self.free;
            self.free = reused.next;
            *reused = entry;
        } else {
            self.heads[slot] = self.entries.len() as u32;
            self.entries.push(entry);
        }
    }

    /// Moves on from the emptied current bucket to the next with entries. There must be one.
    fn advance(&mut self) {
        let slot = self.current as usize % RING;
        self.occupied[slot / 64] &= !(1 << (slot % 64));
        if self.len == self.beyond.len() {
            self.current = u64::MAX;
        } else {
            loop {
                let slot = self.current as usize % RING;
                let ahead = self.occupied[slot / 64] >> (slot % 64);
                if ahead != 0 {
                    self.current += u64::from(ahead.trailing_zeros());
                    break;
                }
                self.current += 64 - slot as u64 % 64;
            }
        }
        while let Some(bucket) = self.beyond.least_key().map(|key| key >> self.shift)
            && bucket <= self.current
            && let Some((key, node)) = self.beyond.pop()
        {
            self.current = bucket;
            self.link(bucket, key, node);
        }
    }
}

impl<N: Copy> Frontier<N> for Buckets<N> {
    #[inline(always)]
    fn push(&mut self, key: u64, node: N) {
        let bucket = (key >> self.shift).max(self.current);
        self.len += 1;
        if bucket - self.current < RING as u64 {
            self.link(bucket, key, node);
        } else {
            self.beyond.push(key, node);
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<(u64, N)> {
        if self.heads[self.current as usize % RING] == END {
            if self.len == 0 {
                return None;
            }
            self.advance();
        }
        let head = &mut self.heads[self.current as usize % RING];
        let entry = &mut self.entries[*head as usize];
        let next = core::mem::replace(&mut entry.next, self.free);
        self.free = core::mem::replace(head, next);
        self.len -= 1;
        Some((entry.key, entry.node))
    }

    fn len(&self) -> usize {
        self.len
    }

    fn may_hold_less_than(&self, cost: u64) -> bool {
        self.current << self.shift < cost && self.heads[self.current as usize % RING] != END
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_near_and_far_come_out_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut buckets, mut keys) = (Buckets::default(), Vec::new());
        buckets.reset(1, 0);
        let mut last = 0;
        for _ in 0..20_000 {
            if random.u8(..5) < 3 {
                let reach = [10, 5_000, 100_000][random.usize(..3)];
                let key = last + random.u64(..reach);
                buckets.push(key, ());
                keys.insert(keys.partition_point(|&other| other > key), key);
            } else {
                let popped = buckets.pop().map(|(key, ())| key);
                assert_eq!(popped, keys.pop());
                last = popped.unwrap_or(last);
            }
        }
    }
}
