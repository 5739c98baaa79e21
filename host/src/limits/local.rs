//! Buckets in this process, in a bounded table.

use std::collections::HashMap;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Account, Draw, Scope};

/// For each scope, when its bucket is full again.
type Buckets = [u64; Scope::COUNT];

const PURGE_INTERVAL_MICROS: u64 = 1_000_000;

pub(super) struct LocalBuckets {
    start: Instant,
    capacity: usize,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    accounts: HashMap<Account, Buckets>,
    /// Shared by those who find the table full. Evicting a busy caller would hand it a fresh budget.
    overflow: Buckets,
    next_purge: u64,
}

impl LocalBuckets {
    pub(super) fn new(capacity: usize) -> Self {
        Self { start: Instant::now(), capacity, table: Mutex::default() }
    }

    /// The first scope that refuses.
    pub(super) fn draw(&self, account: Account, draws: &[Draw]) -> Option<Scope> {
        let table = &mut *self.table.lock();
        let now = u64::try_from(self.start.elapsed().as_micros()).unwrap_or(u64::MAX);
        if table.accounts.len() >= self.capacity && now >= table.next_purge {
            table.accounts.retain(|_, buckets| buckets.iter().any(|full_at| *full_at > now));
            table.next_purge = now + PURGE_INTERVAL_MICROS;
        }
        let has_room = table.accounts.len() < self.capacity || table.accounts.contains_key(&account);
        let buckets = if has_room { table.accounts.entry(account).or_default() } else { &mut table.overflow };
        let mut refused = None;
        for draw in draws {
            let full_at = &mut buckets[draw.scope as usize];
            let after = (*full_at).max(now).saturating_add(draw.cost);
            if after - now <= draw.window {
                *full_at = after;
            } else {
                refused = refused.or(Some(draw.scope));
            }
        }
        refused
    }
}
