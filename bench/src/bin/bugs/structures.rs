//! Shared data structures with one step out of place.

use bench::programs::Program;

use super::sync::Mutex;
use super::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use super::together;

pub const ALL: &[Program] = &[
    ("work-stealing queue, 3 tasks", work_stealing),
    ("ABA in a free list, 3 tasks", free_list),
    ("double-checked init, 6 tasks", double_checked_init),
    ("bank transfer and audit, 5 tasks", bank_audit),
];

fn numbers<const N: usize>(values: [usize; N]) -> [AtomicUsize; N] {
    values.map(AtomicUsize::new)
}

/// The owner reads `top` before it lowers `bottom`, so two steals in between take its job too.
fn work_stealing() {
    let queue = (numbers([0, 8]), numbers([0; 8]));
    together(3, queue, |([top, bottom], runs), task| {
        let run = |job: usize| assert!(runs[job].fetch_add(1, SeqCst) == 0, "bug: a job ran twice");
        if task == 0 {
            loop {
                let (first, end) = (top.load(SeqCst), bottom.load(SeqCst));
                if first >= end {
                    return;
                }
                if first + 1 < end {
                    bottom.store(end - 1, SeqCst);
                    run(end - 1);
                } else if top.compare_exchange(first, end, SeqCst, SeqCst).is_ok() {
                    run(first);
                }
            }
        }
        for _attempt in 0..2 {
            let first = top.load(SeqCst);
            if first < bottom.load(SeqCst)
                && top
                    .compare_exchange(first, first + 1, SeqCst, SeqCst)
                    .is_ok()
            {
                run(first);
            }
        }
    });
}

/// The head carries no version, so a pop can succeed on a stale successor.
fn free_list() {
    let list = (
        AtomicUsize::new(0),
        numbers([1, 2, 3, 4, 5, 6, 7, 7]),
        numbers([0; 8]),
    );
    together(3, list, |(head, next, users), task| {
        let allocate = || loop {
            let block = head.load(SeqCst);
            if head
                .compare_exchange(block, next[block].load(SeqCst), SeqCst, SeqCst)
                .is_ok()
            {
                assert!(
                    users[block].fetch_add(1, SeqCst) == 0,
                    "bug: a block has two users"
                );
                return block;
            }
        };
        let free = |block: usize| {
            users[block].fetch_sub(1, SeqCst);
            loop {
                let first = head.load(SeqCst);
                next[block].store(first, SeqCst);
                if head.compare_exchange(first, block, SeqCst, SeqCst).is_ok() {
                    return;
                }
            }
        };
        let scratch = allocate();
        if task > 0 {
            allocate();
        }
        free(scratch);
    });
}

/// The flag is raised before the last field is written.
fn double_checked_init() {
    let settings = (AtomicBool::new(false), Mutex::new(()), numbers([0; 6]));
    together(6, settings, |(ready, loading, fields), task| {
        if !ready.load(SeqCst) {
            let _loading = loading.lock().unwrap();
            if !ready.load(SeqCst) {
                fields[..5].iter().for_each(|field| field.store(1, SeqCst));
                ready.store(true, SeqCst);
                fields[5].store(1, SeqCst);
            }
        }
        assert!(
            fields[task].load(SeqCst) == 1,
            "bug: a setting was read before it was loaded"
        );
    });
}

/// Transfers hold both accounts, but a refund lets go of one before it takes the other.
fn bank_audit() {
    together(5, [100; 4].map(Mutex::new), |accounts, teller| {
        if teller == 4 {
            let held = accounts.each_ref().map(|account| account.lock().unwrap());
            let total: i32 = held.into_iter().map(|balance| *balance).sum();
            return assert!(total == 400, "bug: the audit found money missing");
        }
        for turn in 0..4 {
            let from = (teller + turn) % 3;
            let mut payer = accounts[from].lock().unwrap();
            *accounts[from + 1].lock().unwrap() += 5;
            *payer -= 5;
        }
        if teller == 1 {
            *accounts[2].lock().unwrap() -= 5;
            *accounts[1].lock().unwrap() += 5;
        }
    });
}
