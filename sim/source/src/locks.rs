//! Queries about a lock: who takes it, and what runs while it is held.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use quote::ToTokens;

use crate::facts::{Role, Use};
use crate::guards::{self, Guards};
use crate::outline::{Item, Kind};
use crate::source::At;
use crate::{Findings, Source, SourceError};

fn returns_guard(function: &Item) -> bool {
    let output = function
        .signature
        .as_ref()
        .map(|signature| signature.output.to_token_stream());
    output.is_some_and(|output| output.to_string().contains("Guard"))
}

fn ends_within(used: &Use, span: &Range<usize>) -> bool {
    span.start < used.range.end && used.range.end <= span.end
}

impl Source {
    /// Where the lock in the field, static or variable `lock` is taken.
    pub fn locks(&self, lock: &str) -> Result<Findings, SourceError> {
        let guards = self.guards(lock)?;
        let taken = sites(&guards).filter(|at| !self.function_at(*at).is_some_and(returns_guard));
        Ok(self.findings(
            format!("the places that take `{lock}`"),
            taken.map(|at| (at, lock.to_owned())),
        ))
    }

    /// Calls that are, or lead to, `function` while a guard of `lock` is live.
    pub fn held_across(&self, lock: &str, function: &str) -> Result<Findings, SourceError> {
        let mut guards = self.guards(lock)?;
        let callee = self.callee(function)?;
        self.refuse_macros_naming(callee.name())?;

        // A closure given to a function that calls it under the lock runs under the lock.
        let is_live = |guards: &[Guards], at: At, used: &Use| {
            guards[at.file]
                .live
                .iter()
                .any(|span| ends_within(used, span))
        };
        let called_back = self.uses().filter(|(at, used)| {
            matches!(used.role, Role::Local(None)) && is_live(&guards, *at, used)
        });
        for lender in called_back
            .filter_map(|(at, _)| self.function_at(at))
            .collect::<Vec<_>>()
        {
            for (at, used) in self.uses().filter(|(_, used)| self.may_reach(used, lender)) {
                guards[at.file]
                    .live
                    .push(used.range.start..used.range.end - 1);
            }
        }

        let chains = self.chains_to(
            self.uses().filter(|(_, used)| self.is_call(&callee, used)),
            function,
        );
        let held = self.uses().filter(|(at, used)| is_live(&guards, *at, used));
        let found = held.filter_map(|(at, _)| Some((at, chains.get(&at)?.clone())));
        Ok(self.findings(
            format!("the calls that reach `{function}` while `{lock}` is held"),
            found,
        ))
    }

    /// Every call that leads to one of `calls`, with the shortest chain from it to `function`.
    fn chains_to<'a>(
        &'a self,
        calls: impl Iterator<Item = (At, &'a Use)>,
        function: &str,
    ) -> BTreeMap<At, String> {
        let mut chains: BTreeMap<At, String> =
            calls.map(|(at, _)| (at, function.to_owned())).collect();
        let mut queue: VecDeque<At> = chains.keys().copied().collect();
        // Indexed, so that each call looks only at the uses that could lead to it.
        let (mut by_name, mut closures) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (at, used) in self.uses() {
            if matches!(used.role, Role::Local(Some(_))) {
                closures.entry(at.file).or_default().push((at, used));
            }
            for name in used.meanings.iter().filter_map(|path| path.last()) {
                by_name.entry(name.as_str()).or_default().push((at, used));
            }
        }
        let mut followed = BTreeSet::new();
        while let Some(call) = queue.pop_front() {
            let caller = self
                .function_at(call)
                .filter(|caller| followed.insert((call.file, caller.name_at)));
            let named = caller.and_then(|caller| by_name.get(caller.name()));
            for &(at, used) in closures.get(&call.file).into_iter().chain(named).flatten() {
                let step = match &used.role {
                    Role::Local(Some(closure))
                        if at.file == call.file && closure.contains(&call.offset) =>
                    {
                        "a closure".to_owned()
                    }
                    _ => match caller.filter(|caller| self.may_reach(used, caller)) {
                        Some(caller) => caller.title(),
                        None => continue,
                    },
                };
                if !chains.contains_key(&at) {
                    chains.insert(at, format!("{step} → {}", chains[&call]));
                    queue.push_back(at);
                }
            }
        }
        chains
    }

    /// The guards of `lock` in each file.
    fn guards(&self, lock: &str) -> Result<Vec<Guards>, SourceError> {
        let functions = self
            .items()
            .map(|(_, item)| item)
            .filter(|item| item.kind == Kind::Function);
        let lockers: BTreeSet<String> = functions
            .filter(|it| returns_guard(it))
            .map(|it| it.name().to_owned())
            .collect();
        let mut accessors = BTreeSet::new();
        let guards = loop {
            let files = self.code.files.iter();
            let guards: Vec<Guards> = files
                .map(|file| guards::find(file, lock, &accessors, &lockers))
                .collect();
            let known = accessors.len();
            let takers = sites(&guards).filter_map(|at| self.function_at(at));
            accessors.extend(
                takers
                    .filter(|it| returns_guard(it))
                    .map(|it| it.name().to_owned()),
            );
            if accessors.len() == known {
                break guards;
            }
        };
        for name in accessors.iter().map(String::as_str).chain([lock]) {
            self.refuse_macros_naming(name)?;
        }
        for (file, found) in guards.iter().enumerate() {
            if let Some(at) = found
                .escapes
                .iter()
                .map(|&offset| At { file, offset })
                .find(|at| self.sees(*at))
            {
                return Err(SourceError::LockEscapes {
                    place: self.place(at),
                    lock: lock.to_owned(),
                });
            }
        }
        if sites(&guards).next().is_none() {
            return Err(self.absent("place that takes the lock", lock));
        }
        Ok(guards)
    }
}

fn sites(guards: &[Guards]) -> impl Iterator<Item = At> {
    let files = guards.iter().enumerate();
    files.flat_map(|(file, guards)| guards.taken.iter().map(move |&offset| At { file, offset }))
}
