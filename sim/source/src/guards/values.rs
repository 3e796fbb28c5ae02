//! Whether an expression is the lock, takes it, or holds one of its guards.

use syn::{Expr, Stmt};

use super::{Guards, Walk, bound_names, variable};
use crate::outline::name_of;

const TAKERS: [&str; 3] = ["lock", "read", "write"];
const TAKER_FORMS: [&str; 5] = ["try", "blocking", "upgradable", "owned", "arc"];
/// Methods whose result is their receiver's guard.
const UNWRAPPERS: [&str; 8] = [
    "unwrap",
    "expect",
    "unwrap_or_else",
    "ok",
    "ok_or",
    "ok_or_else",
    "map_err",
    "into_inner",
];
/// Methods whose result is another handle to their receiver.
const HANDLES: [&str; 4] = ["clone", "as_ref", "deref", "borrow"];
/// Functions that give back the guard that they are given, or a part of it.
const KEEPERS: [&str; 8] = [
    "new",
    "map",
    "pin",
    "wait",
    "wait_while",
    "wait_timeout",
    "wait_timeout_while",
    "identity",
];

/// `lock`, `read` or `write`, or a form of one such as `try_lock` or `blocking_read_owned`.
fn is_taker(method: &str) -> bool {
    let mut words = method.split('_').filter(|word| !TAKER_FORMS.contains(word));
    words.next().is_some_and(|word| TAKERS.contains(&word)) && words.next().is_none()
}

impl Walk<'_> {
    pub(super) fn is_lock(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Field(field) => {
                matches!(&field.member, syn::Member::Named(name) if name == self.lock)
            }
            Expr::Reference(inner) => self.is_lock(&inner.expr),
            Expr::Paren(inner) => self.is_lock(&inner.expr),
            Expr::Unary(inner) => self.is_lock(&inner.expr),
            Expr::MethodCall(call) => {
                HANDLES.iter().any(|name| call.method == name) && self.is_lock(&call.receiver)
            }
            Expr::Call(call) => {
                variable(&call.func).is_some_and(|name| name == "clone")
                    && call.args.iter().any(|it| self.is_lock(it))
            }
            // A guard is often given its lock's name.
            other => variable(other).is_some_and(|name| {
                (name == self.lock || self.handles.contains(&name)) && !self.holders.contains(&name)
            }),
        }
    }

    pub(super) fn takes(&self, expression: &Expr) -> bool {
        let (name, on_lock) = match expression {
            Expr::MethodCall(call) => (
                Some(name_of(&call.method)),
                call.args.is_empty() && self.is_lock(&call.receiver),
            ),
            Expr::Call(call) => (
                variable(&call.func),
                call.args.iter().any(|argument| self.is_lock(argument)),
            ),
            _ => return false,
        };
        name.is_some_and(|name| {
            self.accessors.contains(&name)
                || on_lock && (is_taker(&name) || self.lockers.contains(&name))
        })
    }

    /// Whether `function` gives back a guard that it is given.
    fn keeps(&self, function: &str) -> bool {
        KEEPERS.contains(&function) || self.lockers.contains(function)
    }

    /// Whether the value of `expression` may hold a guard, or borrow from one that it keeps alive.
    pub(super) fn holds_guard(&self, expression: &Expr) -> bool {
        let any = |list: &syn::punctuated::Punctuated<Expr, _>| {
            list.iter().any(|it| self.holds_guard(it))
        };
        self.takes(expression)
            || match expression {
                Expr::Paren(inner) => self.holds_guard(&inner.expr),
                Expr::Try(inner) => self.holds_guard(&inner.expr),
                Expr::Await(inner) => self.holds_guard(&inner.base),
                Expr::Reference(inner) => self.borrows_temporary(&inner.expr),
                Expr::Tuple(tuple) => any(&tuple.elems),
                Expr::Array(array) => any(&array.elems),
                Expr::Struct(built) => built
                    .fields
                    .iter()
                    .any(|field| self.holds_guard(&field.expr)),
                Expr::Block(inner) => self.block_holds_guard(&inner.block),
                Expr::Unsafe(inner) => self.block_holds_guard(&inner.block),
                Expr::Match(choice) => {
                    let passes_on = |arm: &syn::Arm| {
                        variable(&arm.body).is_some_and(|it| bound_names(&arm.pat).contains(&it))
                    };
                    let from_scrutinee = self.holds_guard(&choice.expr);
                    choice
                        .arms
                        .iter()
                        .any(|arm| self.holds_guard(&arm.body) || from_scrutinee && passes_on(arm))
                }
                Expr::If(choice) => {
                    let otherwise = choice.else_branch.as_ref();
                    self.block_holds_guard(&choice.then_branch)
                        || otherwise.is_some_and(|(_, it)| self.holds_guard(it))
                }
                Expr::Call(call) => {
                    let keeps =
                        |name: String| name.starts_with(char::is_uppercase) || self.keeps(&name);
                    variable(&call.func).is_some_and(keeps) && any(&call.args)
                }
                Expr::MethodCall(call) => {
                    UNWRAPPERS.iter().any(|name| call.method == name)
                        && self.holds_guard(&call.receiver)
                        || self.keeps(&name_of(&call.method)) && any(&call.args)
                }
                other => variable(other).is_some_and(|name| self.holders.contains(&name)),
            }
    }

    /// `let x = &lock.lock().field;` keeps the guard for as long as `x`.
    fn borrows_temporary(&self, place: &Expr) -> bool {
        match place {
            Expr::Field(field) => self.borrows_temporary(&field.base),
            Expr::Index(index) => self.borrows_temporary(&index.expr),
            Expr::Unary(inner) => self.borrows_temporary(&inner.expr),
            other => variable(other).is_none() && self.holds_guard(other),
        }
    }

    fn block_holds_guard(&self, block: &syn::Block) -> bool {
        let mut inner = Walk {
            guards: Guards::default(),
            handles: self.handles.clone(),
            holders: self.holders.clone(),
            function: 0..0,
            ..*self
        };
        for statement in &block.stmts {
            if let Stmt::Local(local) = statement {
                inner.bind(local);
            }
        }
        matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if inner.holds_guard(tail))
    }

    /// Notes what the `let` binds. Returns the variables that now hold a guard.
    pub(super) fn bind(&mut self, local: &syn::Local) -> Vec<String> {
        let names = bound_names(&local.pat);
        let value = local.init.as_ref().map(|init| &*init.expr);
        if value.is_some_and(|value| self.holds_guard(value)) {
            self.holders.extend(names.clone());
            return names;
        }
        if value.is_some_and(|value| self.is_lock(value)) {
            self.handles.extend(names.clone());
        }
        self.holders.retain(|holder| !names.contains(holder));
        Vec::new()
    }
}
