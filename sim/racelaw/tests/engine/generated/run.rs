//! Runs a program on racelaw's primitives: simulated inside an explorer, and std's outside.

use std::sync::TryLockResult;
use std::time::Duration;

use racelaw::sync::atomic::{AtomicU8, Ordering::SeqCst};
use racelaw::sync::{Barrier, Condvar, Mutex, RwLock, mpsc};
use racelaw::time::Instant;
use racelaw::{choose, fault, thread};

use super::program::{Action, Mode, Outcome, Program};

pub const BUSY: u8 = 100;
pub const CLOSED: u8 = 101;

struct Shared {
    cells: [AtomicU8; 2],
    mutexes: [Mutex<u8>; 2],
    rwlock: RwLock<u8>,
    waiting_room: (Mutex<()>, Condvar),
    barrier: Barrier,
    start: Instant,
    first: thread::Thread,
}

enum End {
    Receiver(mpsc::Receiver<u8>),
    Unbounded(mpsc::Sender<u8>),
    Bounded(mpsc::SyncSender<u8>),
}

struct Task<'a> {
    /// What it writes: its number, from 1.
    mark: u8,
    shared: &'a Shared,
    end: End,
    seen: Vec<u8>,
}

fn seconds(count: u8) -> Duration {
    Duration::from_secs(count.into())
}

impl Task<'_> {
    fn hold<G>(
        &mut self,
        guard: TryLockResult<G>,
        body: &[Action],
        enter: impl FnOnce(&mut G) -> u8,
    ) {
        let Ok(mut guard) = guard else {
            return self.seen.push(BUSY);
        };
        self.seen.push(enter(&mut guard));
        self.run(body);
    }

    fn transfer(&self, action: &Action) -> u8 {
        let sent = |ok| if ok { 0 } else { CLOSED };
        match (&self.end, action) {
            (End::Receiver(end), Action::Transfer) => end.recv().unwrap_or(CLOSED),
            (End::Receiver(end), Action::TransferWithin(limit)) => {
                end.recv_timeout(seconds(*limit)).unwrap_or_else(|error| {
                    if error == mpsc::RecvTimeoutError::Timeout {
                        BUSY
                    } else {
                        CLOSED
                    }
                })
            }
            (End::Receiver(end), _) => end.try_recv().unwrap_or_else(|error| {
                if error == mpsc::TryRecvError::Empty {
                    BUSY
                } else {
                    CLOSED
                }
            }),
            (_, Action::TransferWithin(limit)) => (thread::sleep(seconds(*limit)), 0).1,
            (End::Unbounded(end), _) => sent(end.send(self.mark).is_ok()),
            (End::Bounded(end), Action::Transfer) => sent(end.send(self.mark).is_ok()),
            (End::Bounded(end), _) => match end.try_send(self.mark) {
                Err(mpsc::TrySendError::Full(_)) => BUSY,
                attempt => sent(attempt.is_ok()),
            },
        }
    }

    fn run(&mut self, actions: &[Action]) {
        let (shared, mark) = (self.shared, self.mark);
        let now = || shared.start.elapsed().as_secs() as u8;
        for action in actions {
            match action {
                Action::Load(cell) => self.seen.push(shared.cells[*cell].load(SeqCst)),
                Action::Store(cell) => shared.cells[*cell].store(mark, SeqCst),
                Action::Swap(cell) => self.seen.push(shared.cells[*cell].swap(mark, SeqCst)),
                Action::SpinUntilSet(cell) => {
                    self.seen.push(
                        std::iter::repeat_with(|| shared.cells[*cell].load(SeqCst))
                            .find(|&value| value != 0)
                            .unwrap(),
                    );
                }
                Action::Hold {
                    mode: Mode::Mutex(index),
                    waits,
                    body,
                } => {
                    let lock = &shared.mutexes[*index];
                    let guard = if *waits {
                        Ok(lock.lock().unwrap())
                    } else {
                        lock.try_lock()
                    };
                    self.hold(guard, body, |data| std::mem::replace(data, mark));
                }
                Action::Hold {
                    mode: Mode::Write,
                    waits,
                    body,
                } => {
                    let guard = if *waits {
                        Ok(shared.rwlock.write().unwrap())
                    } else {
                        shared.rwlock.try_write()
                    };
                    self.hold(guard, body, |data| std::mem::replace(data, mark));
                }
                Action::Hold {
                    mode: Mode::Read,
                    waits,
                    body,
                } => {
                    let guard = if *waits {
                        Ok(shared.rwlock.read().unwrap())
                    } else {
                        shared.rwlock.try_read()
                    };
                    self.hold(guard, body, |data| **data);
                }
                Action::If(body) if self.seen.last().is_some_and(|&last| last != 0) => {
                    self.run(body)
                }
                Action::If(_) => {}
                Action::Wait(limit) => {
                    let (lock, condvar) = &shared.waiting_room;
                    let limit = limit.map_or(Duration::MAX, seconds);
                    let timed_out = condvar
                        .wait_timeout(lock.lock().unwrap(), limit)
                        .unwrap()
                        .1
                        .timed_out();
                    self.seen.extend([now(), timed_out.into()]);
                }
                Action::NotifyOne => shared.waiting_room.1.notify_one(),
                Action::NotifyAll => shared.waiting_room.1.notify_all(),
                Action::Meet => self.seen.push(shared.barrier.wait().is_leader().into()),
                Action::Transfer | Action::TryTransfer | Action::TransferWithin(_) => {
                    self.seen.push(self.transfer(action))
                }
                Action::Sleep(span) => {
                    thread::sleep(seconds(*span));
                    self.seen.push(now());
                }
                Action::Park(limit) => {
                    thread::park_timeout(seconds(*limit));
                    self.seen.push(now());
                }
                Action::Unpark => shared.first.unpark(),
                Action::Yield => thread::yield_now(),
                Action::Choose => self.seen.push(choose(2) as u8),
                Action::Fault => self.seen.push(fault("any").into()),
            }
        }
    }
}

pub fn run(program: &Program) -> Outcome {
    let shared = &Shared {
        cells: Default::default(),
        mutexes: Default::default(),
        rwlock: RwLock::new(0),
        waiting_room: Default::default(),
        barrier: Barrier::new(2),
        start: Instant::now(),
        first: thread::current(),
    };
    let others = program.tasks.len() - 1;
    let (senders, receiver): (Vec<_>, _) = match program.bound {
        Some(bound) => {
            let (sender, receiver) = mpsc::sync_channel(bound);
            (
                vec![sender; others].into_iter().map(End::Bounded).collect(),
                receiver,
            )
        }
        None => {
            let (sender, receiver) = mpsc::channel();
            (
                vec![sender; others]
                    .into_iter()
                    .map(End::Unbounded)
                    .collect(),
                receiver,
            )
        }
    };
    let work = |index: usize, end| {
        let mut task = Task {
            mark: index as u8 + 1,
            shared,
            end,
            seen: Vec::new(),
        };
        task.run(&program.tasks[index]);
        task.seen
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (1..)
            .zip(senders)
            .map(|(index, end)| scope.spawn(move || work(index, end)))
            .collect();
        let first = work(0, End::Receiver(receiver));
        std::iter::once(first)
            .chain(threads.into_iter().map(|thread| thread.join().unwrap()))
            .collect()
    })
}
