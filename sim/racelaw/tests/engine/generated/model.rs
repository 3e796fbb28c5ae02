//! Plain enumeration: every interleaving of a program, on a model that shares no code with the engine.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::program::{Action, FAULTS, Mode, Outcome, Program};
use super::run::{BUSY, CLOSED};

/// The condvar's mutex and the `RwLock`, after the two plain mutexes.
const WAITING_ROOM: usize = 2;
const RWLOCK: usize = 3;

/// One atomic transition. `skip` counts the instructions that a refusal jumps over.
#[derive(Clone, Copy, Debug)]
enum Instruction<'a> {
    Plain(&'a Action),
    Lock {
        lock: usize,
        shared: bool,
        skip: Option<usize>,
    },
    Unlock {
        lock: usize,
        shared: bool,
    },
    /// Keeps new readers out of the `RwLock`. One writer at a time does that.
    TakeTurn {
        waits: bool,
    },
    EndTurn,
    Unless {
        skip: usize,
    },
    Enlist,
    /// Skips the park that follows, or does nothing.
    MaybeWake,
    AwaitNotice(Option<u8>),
    AwaitPartner,
    Send,
    AwaitRoom,
    Listen,
    Receive(Option<u8>),
    Hangup,
}

fn compile<'a>(actions: &'a [Action], receives: bool, code: &mut Vec<Instruction<'a>>) {
    use Instruction::*;
    let block = |body: &'a [Action]| {
        let mut inner = Vec::new();
        compile(body, receives, &mut inner);
        inner
    };
    for action in actions {
        match action {
            Action::Hold { mode, waits, body } => {
                let (lock, shared) = (
                    if let Mode::Mutex(index) = mode {
                        *index
                    } else {
                        RWLOCK
                    },
                    *mode == Mode::Read,
                );
                let body = block(body);
                let [ask, leave] = [TakeTurn { waits: *waits }, EndTurn]
                    .map(|turn| (*mode == Mode::Write).then_some(turn));
                let inside = ask.filter(|_| !waits).into_iter().chain(body).chain(leave);
                let inside: Vec<_> = inside.chain([Unlock { lock, shared }]).collect();
                let skip = (!waits).then_some(inside.len());
                code.extend(ask.filter(|_| *waits));
                code.push(Lock { lock, shared, skip });
                code.extend(inside);
            }
            Action::If(body) => code.extend(
                [Unless {
                    skip: block(body).len(),
                }]
                .into_iter()
                .chain(block(body)),
            ),
            Action::Wait(limit) => {
                let (lock, shared) = (WAITING_ROOM, false);
                let (take, release) = (
                    Lock {
                        lock,
                        shared,
                        skip: None,
                    },
                    Unlock { lock, shared },
                );
                code.extend([take, Enlist, release, AwaitNotice(*limit), take, release]);
            }
            Action::Park(_) => code.extend([MaybeWake, Plain(action)]),
            Action::Meet => code.extend([Plain(action), AwaitPartner]),
            Action::Transfer if receives => code.extend([Listen, Receive(None)]),
            Action::TransferWithin(limit @ 1..) if receives => {
                code.extend([Listen, Receive(Some(*limit))])
            }
            Action::Transfer => code.extend([Send, AwaitRoom]),
            _ => code.push(Plain(action)),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Task {
    next: usize,
    seen: Vec<u8>,
    /// When it reached its next instruction.
    since: u8,
    enlisted: bool,
    at_barrier: bool,
    unparked: bool,
    refused: bool,
    /// As a writer that waited while the clock moved, the instruction at which it asks again.
    restart: Option<usize>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    tasks: Vec<Task>,
    cells: [u8; 2],
    /// Each lock's data, its readers, and whether a writer holds it.
    locks: [(u8, u8, bool); 4],
    writers_turn: Option<usize>,
    /// The mark of each message. In a rendezvous they are of senders that wait.
    queue: VecDeque<u8>,
    /// The senders that found no room. As in std, each receive wakes one to try again.
    sleepers: VecDeque<usize>,
    listening: bool,
    now: u8,
    faults: u32,
}

struct Model<'a> {
    bound: usize,
    code: Vec<Vec<Instruction<'a>>>,
}

impl Model<'_> {
    fn is_done(&self, state: &State, task: usize) -> bool {
        state.tasks[task].next == self.code[task].len()
    }

    fn deadline(&self, state: &State, task: usize) -> Option<u8> {
        use Instruction::*;
        match *self.code[task].get(state.tasks[task].next)? {
            AwaitNotice(Some(span)) | Receive(Some(span)) => Some(span),
            Plain(&(Action::Sleep(span) | Action::Park(span))) => Some(span),
            Plain(&Action::TransferWithin(span)) if task != 0 => Some(span),
            _ => None,
        }
        .map(|span| state.tasks[task].since + span)
    }

    fn try_receive(&self, state: &mut State) -> u8 {
        let closed = (1..self.code.len()).all(|task| self.is_done(state, task));
        if !state.queue.is_empty() {
            state.sleepers.pop_front();
        }
        state
            .queue
            .pop_front()
            .unwrap_or(if closed { CLOSED } else { BUSY })
    }

    /// The state after `me` takes its next instruction the given way, if it can.
    fn step(&self, before: &State, me: usize, way: usize) -> Option<State> {
        use Instruction::*;
        let instruction = *self.code[me].get(before.tasks[me].next)?;
        let (mut s, mark) = (before.clone(), me as u8 + 1);
        let due = self
            .deadline(before, me)
            .is_some_and(|deadline| deadline <= before.now);
        let enlisted: Vec<_> = (0..s.tasks.len())
            .filter(|&task| s.tasks[task].enlisted)
            .collect();
        let ways = match instruction {
            Plain(Action::Choose) => 2,
            Plain(Action::Fault) | Enlist | MaybeWake if s.faults < FAULTS => 2,
            Plain(Action::NotifyOne) => enlisted.len().max(1),
            _ => 1,
        };
        let only_if = |condition: bool| condition.then_some(());
        only_if(way < ways)?;
        let mut seen = Vec::new();
        match instruction {
            Plain(Action::Load(cell)) => seen.push(s.cells[*cell]),
            Plain(Action::Store(cell)) => s.cells[*cell] = mark,
            Plain(Action::Swap(cell)) => seen.push(std::mem::replace(&mut s.cells[*cell], mark)),
            Plain(Action::SpinUntilSet(cell)) => {
                seen.push(Some(s.cells[*cell]).filter(|&value| value != 0)?)
            }
            TakeTurn { waits } => {
                only_if(!waits || s.writers_turn.is_none())?;
                s.writers_turn.get_or_insert(me);
            }
            EndTurn => _ = s.writers_turn.take_if(|writer| *writer == me),
            Lock {
                lock: RWLOCK,
                shared: false,
                skip: None,
            } if s.tasks[me].since < s.now => {
                only_if(matches!(s.locks[RWLOCK], (_, 0, false)))?;
                s.locks[RWLOCK].2 = true;
                let task = &mut s.tasks[me];
                let mut rest = self.code[me][task.next..].iter().scan(0, |depth, next| {
                    *depth += i8::from(matches!(next, TakeTurn { .. }))
                        - i8::from(matches!(next, EndTurn));
                    Some(*depth)
                });
                task.restart = Some(task.next - 1);
                task.next += rest.position(|depth| depth < 0)? - 1;
            }
            Lock { lock, shared, skip } => {
                let is_behind_a_writer = shared && s.writers_turn.is_some();
                let (data, readers, writer) = &mut s.locks[lock];
                if *writer || is_behind_a_writer || !shared && *readers > 0 {
                    s.tasks[me].next += skip?;
                    seen.push(BUSY);
                } else {
                    seen.extend(Some(*data).filter(|_| lock != WAITING_ROOM));
                    if shared {
                        *readers += 1
                    } else {
                        (*data, *writer) = (mark, true)
                    }
                }
            }
            Unlock { lock, shared: true } => s.locks[lock].1 -= 1,
            Unlock {
                lock,
                shared: false,
            } => {
                s.locks[lock].2 = false;
                if let Some(restart) = s.tasks[me].restart.take() {
                    s.tasks[me].next = restart;
                    return Some(s);
                }
            }
            Unless { skip } if s.tasks[me].seen.last().is_none_or(|&last| last == 0) => {
                s.tasks[me].next += skip
            }
            Enlist => (s.tasks[me].enlisted, s.faults) = (way == 0, s.faults + way as u32),
            MaybeWake if way == 1 => {
                (s.tasks[me].next, s.faults) = (s.tasks[me].next + 1, s.faults + 1);
                seen.push(s.now);
            }
            AwaitNotice(_) => {
                only_if(due || !s.tasks[me].enlisted)?;
                seen.extend([s.now, std::mem::take(&mut s.tasks[me].enlisted).into()]);
            }
            Plain(Action::NotifyOne) => enlisted
                .get(way)
                .into_iter()
                .for_each(|&task| s.tasks[task].enlisted = false),
            Plain(Action::NotifyAll) => enlisted
                .iter()
                .for_each(|&task| s.tasks[task].enlisted = false),
            Plain(Action::Meet) => {
                let partner = s.tasks.iter().position(|task| task.at_barrier);
                s.tasks[partner.unwrap_or(me)].at_barrier = partner.is_none();
                seen.push(partner.is_some().into());
            }
            AwaitPartner => only_if(!s.tasks[me].at_barrier)?,
            Send if self.is_done(&s, 0) => s.tasks[me].refused = true,
            Send if s.sleepers.contains(&me) => return None,
            Send if self.bound > 0 && s.queue.len() == self.bound => {
                s.sleepers.push_back(me);
                return Some(s);
            }
            Send => s.queue.push_back(mark),
            AwaitRoom => {
                only_if(
                    !s.queue
                        .iter()
                        .skip(self.bound)
                        .any(|&waiting| waiting == mark),
                )?;
                seen.push(if std::mem::take(&mut s.tasks[me].refused) {
                    CLOSED
                } else {
                    0
                });
            }
            Listen => s.listening = true,
            Receive(_) => {
                seen.push(
                    Some(self.try_receive(&mut s)).filter(|&message| message != BUSY || due)?,
                );
                s.listening = false;
            }
            Plain(Action::TryTransfer | Action::TransferWithin(_)) if me == 0 => {
                seen.push(self.try_receive(&mut s))
            }
            Plain(Action::TryTransfer) if self.is_done(&s, 0) => seen.push(CLOSED),
            Plain(Action::TryTransfer) if s.queue.len() >= self.bound.max(s.listening.into()) => {
                seen.push(BUSY)
            }
            Plain(Action::TryTransfer) => {
                s.queue.push_back(mark);
                seen.push(0);
            }
            Plain(Action::TransferWithin(_)) => seen.push(only_if(due).map(|()| 0)?),
            Plain(Action::Sleep(_)) => seen.push(only_if(due).map(|()| s.now)?),
            Plain(Action::Park(_)) => seen
                .push(only_if(std::mem::take(&mut s.tasks[me].unparked) || due).map(|()| s.now)?),
            Plain(Action::Unpark) => s.tasks[0].unparked = true,
            Plain(Action::Choose) => seen.push(way as u8),
            Plain(Action::Fault) => {
                s.faults += way as u32;
                seen.push(way as u8);
            }
            Hangup if me == 0 => {
                for waiting in std::mem::take(&mut s.queue).into_iter().skip(self.bound) {
                    s.tasks[usize::from(waiting) - 1].refused = true;
                }
            }
            Hangup | MaybeWake | Unless { .. } | Plain(_) => {}
        }
        let task = &mut s.tasks[me];
        task.seen.extend(seen);
        (task.next, task.since) = (task.next + 1, s.now);
        Some(s)
    }
}

/// Every outcome of `program`, or `None` if it can get stuck.
pub fn enumerate(program: &Program) -> Option<BTreeSet<Outcome>> {
    let compiled = |(index, actions): (usize, _)| {
        let mut code = Vec::new();
        compile(actions, index == 0, &mut code);
        code.push(Instruction::Hangup);
        code
    };
    let code = program
        .tasks
        .iter()
        .map(Vec::as_slice)
        .enumerate()
        .map(compiled)
        .collect();
    let (model, tasks) = (
        Model {
            bound: program.bound.unwrap_or(usize::MAX),
            code,
        },
        0..program.tasks.len(),
    );
    let mut open = vec![State {
        tasks: vec![Task::default(); tasks.len()],
        ..State::default()
    }];
    let (mut visited, mut outcomes) = (HashSet::new(), BTreeSet::new());
    while let Some(state) = open.pop() {
        let moves = tasks.clone().flat_map(|task| {
            (0..3)
                .map_while(|way| model.step(&state, task, way))
                .collect::<Vec<_>>()
        });
        let mut next: Vec<_> = moves.collect();
        if tasks.clone().all(|task| model.is_done(&state, task)) {
            outcomes.insert(state.tasks.into_iter().map(|task| task.seen).collect());
        } else if next.is_empty() {
            next.push(State {
                now: tasks
                    .clone()
                    .filter_map(|task| model.deadline(&state, task))
                    .min()?,
                ..state
            });
        }
        open.extend(
            next.into_iter()
                .filter(|state| visited.insert(state.clone())),
        );
    }
    Some(outcomes)
}
