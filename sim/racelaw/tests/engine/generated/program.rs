//! Small random programs.

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::strategy::Union;

pub const FAULTS: u32 = 1;

/// What each task observed, in order.
pub type Outcome = Vec<Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Mutex(usize),
    Read,
    Write,
}

#[derive(Clone, Debug)]
pub enum Action {
    Load(usize),
    Store(usize),
    Swap(usize),
    SpinUntilSet(usize),
    /// Observes the lock's data, which all but a reader then replace, and runs the body.
    Hold {
        mode: Mode,
        waits: bool,
        body: Vec<Action>,
    },
    /// Runs the body if the task's last observation was not 0.
    If(Vec<Action>),
    /// Waits once on the condvar, under its own mutex, for so many seconds or without limit.
    Wait(Option<u8>),
    NotifyOne,
    NotifyAll,
    Meet,
    /// Task 0 holds the receiver, and each other task a sender. This is a `send` or a `recv`.
    Transfer,
    TryTransfer,
    /// A `recv_timeout`, or for a sender a sleep.
    TransferWithin(u8),
    Sleep(u8),
    Park(u8),
    /// Unparks task 0.
    Unpark,
    Yield,
    Choose,
    Fault,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub bound: Option<usize>,
    pub tasks: Vec<Vec<Action>>,
}

impl Action {
    fn size(&self) -> usize {
        match self {
            Self::Hold { body, .. } | Self::If(body) => {
                1 + body.iter().map(Self::size).sum::<usize>()
            }
            Self::Wait(_) => 2,
            _ => 1,
        }
    }

    /// Real time, and spurious wake-ups beyond the budget, are outside the model.
    fn is_portable(&self) -> bool {
        match self {
            Self::Hold { body, .. } | Self::If(body) => body.iter().all(Self::is_portable),
            Self::Wait(_) | Self::TransferWithin(_) | Self::Sleep(_) | Self::Park(_) => false,
            _ => true,
        }
    }
}

impl Program {
    pub fn runs_alike_on_real_threads(&self) -> bool {
        self.tasks.iter().flatten().all(Action::is_portable)
    }
}

/// The plain actions of one family of primitives.
fn family(index: usize) -> BoxedStrategy<Action> {
    use Action::*;
    let hold = |mode: BoxedStrategy<Mode>| {
        (mode, prop::bool::weighted(0.7))
            .prop_map(|(mode, waits)| Hold {
                mode,
                waits,
                body: Vec::new(),
            })
            .boxed()
    };
    let cell = || 0..2usize;
    match index {
        0 => prop_oneof![3 => cell().prop_map(Load), 2 => cell().prop_map(Store), 1 => cell().prop_map(Swap)].boxed(),
        1 => hold(cell().prop_map(Mode::Mutex).boxed()),
        2 => hold(prop_oneof![2 => Just(Mode::Read), 1 => Just(Mode::Write)].boxed()),
        3 => prop_oneof![3 => prop::option::weighted(0.9, 0..3u8).prop_map(Wait), 2 => Just(NotifyOne), 1 => Just(NotifyAll)].boxed(),
        4 => prop_oneof![3 => Just(Transfer), 2 => Just(TryTransfer), 1 => (0..3u8).prop_map(TransferWithin)].boxed(),
        5 => prop_oneof![3 => (1..3u8).prop_map(Sleep), 1 => (1..3u8).prop_map(Park), 1 => Just(Unpark)].boxed(),
        6 => prop_oneof![Just(Choose), Just(Fault), Just(Yield)].boxed(),
        _ => prop_oneof![2 => Just(Meet), 1 => Just(SpinUntilSet(0)), 3 => Just(Store(0))].boxed(),
    }
}

/// Programs over a few families at a time, so that their tasks often meet on one object.
pub fn programs() -> impl Strategy<Value = Program> {
    // Few others would wait for an `RwLock` or for room while the clock moves.
    let timed = prop_oneof![Just(vec![2, 5]), Just(vec![4, 5])];
    let families = prop_oneof![4 => subsequence((0..8).collect::<Vec<_>>(), 1..=3), 1 => timed];
    let program = families.prop_flat_map(|families| {
        let plain = Union::new(families.into_iter().map(family)).boxed();
        let nested = (plain.clone(), prop::collection::vec(plain.clone(), 1..=2)).prop_map(|(outer, body)| match outer {
            Action::Hold { mode, waits, .. } => {
                let other_lock = |inner: &Action| !matches!(inner, Action::Hold { mode: held, waits: true, .. } if *held == mode);
                Action::Hold { mode, waits, body: body.into_iter().filter(other_lock).collect() }
            }
            _ => Action::If(body),
        });
        let task = prop::collection::vec(prop_oneof![3 => plain, 1 => nested], 1..=3);
        (prop::option::weighted(0.7, 0..3usize), prop::collection::vec(task, 2..=4))
    });
    program
        .prop_map(|(bound, mut tasks)| {
            while tasks.iter().flatten().map(Action::size).sum::<usize>() > 8 {
                tasks
                    .iter_mut()
                    .max_by_key(|task| task.len())
                    .unwrap()
                    .pop();
            }
            Program { bound, tasks }
        })
        // A third wait in a row, at one line of the interpreter, looks like a loop that ends by itself.
        .prop_filter("at most two spin loops", |program| {
            format!("{program:?}").matches("Spin").count() <= 2
        })
}
