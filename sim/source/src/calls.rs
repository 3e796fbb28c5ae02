//! Queries about calls, and the literals that go into and come out of them.
//!
//! Invariant: where the callee is uncertain, a call counts.

use crate::facts::{Role, Use};
use crate::literal::Values;
use crate::outline::{Item, Kind, split_path};
use crate::source::At;
use crate::{Findings, Source, SourceError};

/// A function as a query names it.
pub(crate) struct Callee<'a> {
    path: Vec<String>,
    /// Empty for a function that is declared outside what was read.
    declarations: Vec<&'a Item>,
}

fn takes_self(function: &Item) -> bool {
    function
        .signature
        .as_ref()
        .is_some_and(|signature| signature.receiver().is_some())
}

impl Callee<'_> {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

impl Source {
    /// Calls of a function or method, and uses of it as a value.
    pub fn calls(&self, function: &str) -> Result<Findings, SourceError> {
        let callee = self.callee(function)?;
        self.refuse_macros_naming(callee.name())?;
        let calls = self.uses().filter(|(_, used)| self.is_call(&callee, used));
        Ok(self.findings(
            format!("the calls of `{function}`"),
            calls.map(|(at, _)| (at, function.to_owned())),
        ))
    }

    /// The argument at `index`, not counting `self`, of every call. Each must be a literal.
    pub fn literal_arguments(&self, function: &str, index: usize) -> Result<Findings, SourceError> {
        let callee = self.callee(function)?;
        self.refuse_macros_naming(callee.name())?;
        let receivers = usize::from(
            callee
                .declarations
                .iter()
                .any(|declared| takes_self(declared)),
        );
        let calls = self
            .uses()
            .filter(|(at, used)| self.sees(*at) && self.is_call(&callee, used));
        let mut arguments = Vec::new();
        for (at, used) in calls {
            let argument = match &used.role {
                Role::Call(arguments) => arguments.get(index + receivers).cloned(),
                Role::MethodCall { arguments, .. } => arguments.get(index).cloned(),
                _ => Some(Err(at.offset)),
            };
            let missing = || self.absent("such argument in the call at", &self.place(at));
            arguments.push((at.file, argument.ok_or_else(missing)?));
        }
        self.literals(format!("argument {index} of `{function}`"), arguments)
    }

    /// That field in every literal of the struct, and assignments to it. Each must be a literal.
    pub fn literal_fields(&self, name: &str, field: &str) -> Result<Findings, SourceError> {
        let (_, declared) = self.item("field", &format!("{name}::{field}"), &[Kind::Field])?;
        let owner = &declared.path[declared.path.len() - 2];
        self.refuse_macros_naming(owner)?;
        let values = self
            .uses()
            .filter(|(at, _)| self.sees(*at))
            .filter_map(|(at, used)| {
                let ends_in = |last: &str| {
                    used.meanings
                        .iter()
                        .any(|path| path.last().is_some_and(|it| it == last))
                };
                let values = match &used.role {
                    Role::Assignment(values) if ends_in(field) => values.clone(),
                    Role::Literal { fields, rest } if ends_in(owner) => {
                        let given = fields.iter().find(|(given, _)| given == field);
                        given.map_or(Err(rest.unwrap_or(at.offset)), |(_, values)| values.clone())
                    }
                    _ => return None,
                };
                Some((at.file, values))
            });
        self.literals(format!("the field `{field}` of `{name}`"), values)
    }

    /// What a function returns, or a constant holds. Each value must be a literal.
    pub fn literal_results(&self, name: &str) -> Result<Findings, SourceError> {
        let (file, item) = self.item(
            "function or constant",
            name,
            &[Kind::Function, Kind::Constant],
        )?;
        let results = self.code.facts[file]
            .results
            .iter()
            .filter(|(at, _)| *at == item.name_at);
        let mut values: Vec<_> = results.map(|(_, values)| (file, values.clone())).collect();
        if values.is_empty() {
            values.push((file, Err(item.name_at)));
        }
        self.literals(format!("the result of `{name}`"), values)
    }

    fn literals(
        &self,
        what: String,
        values: impl IntoIterator<Item = (usize, Values)>,
    ) -> Result<Findings, SourceError> {
        let mut found = Vec::new();
        for (file, values) in values {
            let computed = |offset| SourceError::Computed {
                place: self.place(At { file, offset }),
                what: what.clone(),
            };
            found.extend(
                values
                    .map_err(computed)?
                    .into_iter()
                    .map(|(value, offset)| (At { file, offset }, value)),
            );
        }
        Ok(self.findings_anywhere(format!("the values of {what}"), found))
    }

    /// The function called `name`, which must be declared or called somewhere.
    pub(crate) fn callee(&self, name: &str) -> Result<Callee<'_>, SourceError> {
        let functions = self
            .items()
            .map(|(_, item)| item)
            .filter(|item| item.kind == Kind::Function);
        let callee = Callee {
            path: split_path(name),
            declarations: functions.filter(|item| item.is_named(name)).collect(),
        };
        if callee.declarations.is_empty()
            && !self.uses().any(|(_, used)| self.is_call(&callee, used))
        {
            return Err(self.absent("function", name));
        }
        Ok(callee)
    }

    pub(crate) fn is_call(&self, callee: &Callee, used: &Use) -> bool {
        let by_name = matches!(
            used.role,
            Role::Call(_) | Role::MethodCall { .. } | Role::Value
        ) && used
            .meanings
            .iter()
            .any(|path| path.ends_with(&callee.path));
        if callee.declarations.is_empty() {
            return by_name;
        }
        callee
            .declarations
            .iter()
            .any(|declared| self.may_reach(used, declared))
    }

    /// Whether `used` may be a call of `function`.
    pub(crate) fn may_reach(&self, used: &Use, function: &Item) -> bool {
        let name = function.name();
        let mut paths = used
            .meanings
            .iter()
            .filter(|path| path.last().is_some_and(|last| last == name))
            .peekable();
        if paths.peek().is_none() {
            return false;
        }
        let owner = function
            .is_member
            .then(|| function.path[function.path.len() - 2].as_str());
        let in_trait = owner.is_some_and(|owner| self.declares(Kind::Trait, owner));
        match &used.role {
            Role::MethodCall { self_type, .. } => {
                let has_its_own = |own| self.declares(Kind::Function, &format!("{own}::{name}"));
                let is_another = self_type
                    .as_ref()
                    .is_some_and(|own| Some(own.as_str()) != owner && has_its_own(own));
                takes_self(function) && (in_trait || !is_another)
            }
            Role::Call(_) | Role::Value => paths.any(|path| {
                let qualifier = path.iter().rev().nth(1).map(String::as_str);
                match (
                    owner,
                    qualifier.filter(|it| it.starts_with(char::is_uppercase)),
                ) {
                    (None, None) => true,
                    (Some(owner), Some(qualifier)) => {
                        // A trait's method is also reached through the trait, or a type parameter.
                        let is_concrete = self.declares(Kind::Struct, qualifier)
                            || self.declares(Kind::Enum, qualifier);
                        qualifier == owner
                            || in_trait
                            || function.implements.is_some() && !is_concrete
                    }
                    _ => false,
                }
            }),
            _ => false,
        }
    }
}
